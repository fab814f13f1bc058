#!/bin/bash
# throwaway-root.sh <folder> <shared path>... -- <program> [arguments]
# Runs a program in a copy of this system. Start it in new mount and process namespaces.
# Changes to the system are kept under the folder, so a later run sees them. The shared paths are read-only.
set -e
folder=$1 root=$1/system/root
shift

mkdir -p "$root"
for name in usr etc var bin sbin lib lib64; do
  if [ -L "/$name" ]; then
    ln -sfn "$(readlink "/$name")" "$root/$name"
  elif [ -d "/$name" ]; then
    layer=$folder/system/$name
    mkdir -p "$root/$name" "$layer/upper" "$layer/work"
    mount -t overlay overlay -o "lowerdir=/$name,upperdir=$layer/upper,workdir=$layer/work" "$root/$name"
  fi
done

mkdir -p "$root"/{proc,dev/pts,run,srv,tmp}
chmod 1777 "$root/tmp"
mount -t proc proc "$root/proc"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -sfn pts/ptmx "$root/dev/ptmx"
ln -sfn /proc/self/fd "$root/dev/fd"

bind() {
  if [ -d "$2" ]; then mkdir -p "$root$2"; elif [ ! -e "$root$2" ]; then install -D /dev/null "$root$2"; fi
  mount --bind -o "$1" "$2" "$root$2"
}
for device in null zero urandom tty; do bind rw "/dev/$device"; done
for name in project home tmp; do bind rw "$folder/$name"; done
while [ "$1" != -- ]; do
  bind ro "$1"
  shift
done
shift

# A script that changes the system can look for this first.
touch "$root/.throwaway"
# No exec: as process 1, this shell reaps orphans.
chroot "$root" env --chdir="$PWD" "$@" || exit
