#!/bin/sh
# Usage: make.sh PERFDIVE-0.2.0 JIT FOLDER
# Stores each form of file that release 0.2.0 wrote, beside the stacks that it read from it.
# JIT is jit.c, built. Link both programs statically, so that no library of the reader adds names.
# The files describe the machine, so run this as root in a virtual one.
set -eu

release=$(realpath "$1")
folder=$(realpath "$3")
neutral=/tmp/perfdive-mill

mkdir "$neutral"
trap 'rm -r "$neutral"' EXIT
cp "$(dirname "$0")/../perf/mill" "$neutral"
cp "$2" "$neutral/jit"
cp "$release" "$neutral/perfdive"
cd "$neutral"

./perfdive record -o "$folder/record.data" -- ./mill
./perfdive record --waits -o "$folder/waits.data" -- ./mill
./perfdive record -e cpu-clock:u -F 200 -o "$folder/jit.data" -- ./jit
"$release" extract --comm baker --embed-symbols -o "$folder/extract.data" "$folder/record.data"
./perfdive record -e cpu-clock:u -o user.data -- ./mill
"$release" export --format quipper -o "$folder/user.quipper" user.data

cd "$folder"
"$release" export --format folded -o user.folded user.quipper
rm "$neutral"/* /tmp/perf-*.map
for name in record waits jit extract; do
	"$release" export --format folded -o $name.folded $name.data
done
"$release" export --format folded -e off-cpu -o off-cpu.folded waits.data
