source lib.sh

if [[ -d $FOLDER ]]; then emit folder yes; fi
