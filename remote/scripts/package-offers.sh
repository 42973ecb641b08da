source packages-lib.sh

make_scratch
# apt downloads and checks signatures as a user of its own.
chmod 755 "$scratch"
for minor in "${MINORS[@]}"; do
  if offers=$(list_offers "$scratch/$minor" "$minor" 2>"$scratch/error"); then
    emit "offers-$minor" "$offers"
  else
    emit "error-$minor" <"$scratch/error"
  fi
done
