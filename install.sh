#!/bin/sh
# Installs the cadet binary for this machine.
#   CADET_DOWNLOAD_URL  the address of the folder that holds a release's files
#   CADET_INSTALL_DIR   where the binary goes; by default ~/.local/bin
set -eu

# The release workflow writes its own address here.
published_url=""

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) fail "There is no cadet binary for the $(uname -m) processor." ;;
  esac
  case $(uname -s) in
    Linux)
      if ldd --version 2>&1 | grep -q musl; then echo "linux-$cpu-musl"; else echo "linux-$cpu"; fi
      ;;
    Darwin)
      # A shell under Rosetta reports an Intel processor.
      if [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then cpu=arm64; fi
      echo "darwin-$cpu"
      ;;
    *) fail "This script serves Linux and macOS, not $(uname -s). On Windows, unpack cadet-windows-x64.tar.gz." ;;
  esac
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --output "$work/$1" --url "$url/$1"
  else
    wget -q -O "$work/$1" -- "$url/$1"
  fi || fail "Could not download $url/$1."
}

checksum() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Nothing runs until the last line, so a download of this script that is cut short does nothing.
main() {
  url=${CADET_DOWNLOAD_URL:-$published_url}
  url=${url%/}
  [ -n "$url" ] || fail "Set CADET_DOWNLOAD_URL to the address of the folder that holds a release's files."
  has curl || has wget || fail "Install curl or wget, then try again."
  has sha256sum || has shasum || fail "Install sha256sum or shasum, then try again."
  name=cadet-$(platform)
  folder=${CADET_INSTALL_DIR:-$HOME/.local/bin}

  # Beside the destination, because the temporary folder may forbid running files, and a rename there is atomic.
  { mkdir -p "$folder" && work=$(mktemp -d "$folder/.cadet-install.XXXXXX"); } ||
    fail "Cannot write in $folder. Set CADET_INSTALL_DIR to a folder of yours."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM
  [ ! -d "$folder/cadet" ] || fail "$folder/cadet is a folder. Move it, or set CADET_INSTALL_DIR."

  download "$name.tar.gz.sha256"
  download "$name.tar.gz"
  [ "$(checksum <"$work/$name.tar.gz")" = "$(cut -d ' ' -f 1 "$work/$name.tar.gz.sha256")" ] ||
    fail "$name.tar.gz does not match its checksum, so nothing was installed. Try again."
  tar -xzof "$work/$name.tar.gz" -C "$work"

  case $name in
    *-musl) hint=" It needs libstdc++ and libgcc: apk add libstdc++ libgcc" ;;
    *) hint="" ;;
  esac
  version=$("$work/$name/cadet" --version) || fail "The binary does not run here, so nothing was installed.$hint"
  mv -f "$work/$name/cadet" "$folder/cadet"

  printf 'Installed %s in %s.\n' "$version" "$folder"
  case :$PATH: in
    *:"$folder":*) ;;
    *) printf 'Add that folder to your PATH to run it as cadet.\n' ;;
  esac
}

main
