#!/bin/sh
# Times the candidates in this folder and appends to results.txt. Run it again to resume.
# Then copy the folder back, for `./dev tune --import FOLDER -o PROFILE.json`.
set -u
cd "$(dirname "$0")" || exit
runner="${EMULATOR:-} ./runner"
machine=$($runner machine "$(cat place.txt)" -) || exit
echo "$machine" >machine.txt
touch results.txt
total=$(grep -c '' trials.txt)
done_so_far=0
while read -r name arguments; do
    done_so_far=$((done_so_far + 1))
    echo "[$done_so_far/$total] $name"
    # A candidate is tried until it fails to be faster, or has been so three times.
    while tried=$(grep -c "^$name " results.txt)
        [ "$tried" -lt 3 ] && [ "$tried" -eq "$(grep -c "^$name 0 " results.txt)" ]; do
        # shellcheck disable=SC2086
        timings=$($runner $arguments </dev/null)
        echo "$name $? $timings" >>results.txt || exit
    done
done <trials.txt
