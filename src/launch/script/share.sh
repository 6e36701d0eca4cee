set -o pipefail
for peer in "${peers[@]}"; do
  [ -e ".mpick/seen-by-$peer" ] ||
    tar cf - --exclude ./.mpick --exclude ./output.log . | ssh -o BatchMode=yes -- "$peer" "$unpack" ||
    { : >.mpick/unshared; exit 1; }
done
