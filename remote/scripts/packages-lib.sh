# The same functions for each KIND of source:
#   installed_version NAME              prints nothing if the host does not have it
#   list_offers FOLDER MINOR            works in FOLDER, and fails with the reason on stderr
#   stage RELEASE                       downloads and verifies. Run it in a subshell to survive its failure
#   unpack FOLDER RELEASE NAME          downloads into FOLDER, installs nothing, and prints the program's path
#   unpack_staged FOLDER RELEASE NAME   makes FOLDER/usr/bin/NAME from what is staged, or returns 1
source lib.sh

case $KIND in
apt)
source apt-lib.sh
  ;;
dnf)
source dnf-lib.sh
  ;;
binary)
source binary-lib.sh
  ;;
esac
