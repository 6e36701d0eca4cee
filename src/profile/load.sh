# Succeeds, and leaves the file `loads`, once the library in this file's folder loads here. For another
# platform than mpick's own it builds the library first, if there is a compiler.
cd "$(dirname "$0")" && [ "$(uname)" = Linux ] || exit 1
loads() {
  [ -z "$(LD_PRELOAD=./libmpick.so sh -c : 2>&1 || echo no)" ] && : >loads
}
loads || { PATH=$PATH:$HOME/.cargo/bin sh source/build.sh built.so >build.log 2>&1 && mv built.so libmpick.so && loads; }
