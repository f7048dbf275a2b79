#!/bin/sh
# Usage: fetch.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 packages, with all that they depend on, into FOLDER/root, and its kernel as
# FOLDER/kernel. apt keeps its state in FOLDER, so the host's packages and lists stay as they are.
set -eu
mkdir -p "$1"
folder=$(realpath "$1")
shift
if [ "$(cat "$folder/packages" 2>/dev/null)" = "$*" ]; then exit 0; fi

state=$folder/apt
rm -rf "$state" "$folder/root" "$folder/packages"
mkdir -p "$state/lists/partial" "$state/archives/partial" "$folder/root"
: >"$state/status"
cat >"$state/config" <<END
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
END

echo "Downloading Debian's arm64 kernel and libraries into $folder"
cd "$state"
# One unreachable source fails the update, while the others may still have what we need.
apt-get -c config -qq update || true
apt-get -c config -qq -y --download-only install "$@"
apt-get -c config -qq download "$(apt-cache -c config depends linux-image-cloud-arm64 |
    sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')"

# Packages name the same folders with and without /usr.
for name in bin lib sbin; do
    mkdir -p "$folder/root/usr/$name"
    ln -s "usr/$name" "$folder/root/$name"
done
for package in archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$folder/root"
done
# The cross-linker would follow an absolute link to the host's own libraries.
find "$folder/root/usr/lib" -lname '/*' | while read -r link; do
    ln -sfnr "$folder/root$(readlink "$link")" "$link"
done
dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards '*/vmlinuz*' >"$folder/kernel"
rm -rf "$state"
echo "$*" >"$folder/packages"
