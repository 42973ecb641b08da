source lib.sh

for program in "$STATE"/packages/*/bin/*; do emit staged "${program#"$STATE/packages/"}"; done
