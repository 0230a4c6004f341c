# Sourced by the scripts beside this folder: finds the tools, and compiles and runs the core module.
demo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$demo/.tools
jars=$tools/usr/share/java
"$demo/offline/fetch-tools" "$tools"
libraries=$(echo "$tools"/usr/lib/*-linux-gnu)
command -v javac >/dev/null || PATH=$(echo "$tools"/usr/lib/jvm/java-17-*/bin):$PATH

find_litert='import ai_edge_litert as package; print(package.__path__[0] + "/libLiteRt.so")'
if ! LITERT_LIBRARY=$("${PYTHON:-python3}" -c "$find_litert" 2>/dev/null); then
  echo "${PYTHON:-python3} has no ai-edge-litert. Set PYTHON to the Python that edgeleaf is installed in." >&2
  exit 2
fi
export LITERT_LIBRARY

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs a program with the unpacked shared libraries. Java takes its file names' encoding from the locale.
tool() {
  local folders=$libraries:$libraries/android:$tools/lib/${libraries##*/}:$tools/usr/lib:$tools/usr/lib/p7zip
  LC_ALL=C.UTF-8 LD_LIBRARY_PATH=$folders "$@"
}

# compile OUTPUT_FOLDER JAVAC_OPTION... -- SOURCE_FOLDER...
compile() {
  local options=(-d "$1") sources
  while shift && [[ $1 != -- ]]; do options+=("$1"); done
  shift
  mapfile -d '' sources < <(find "$@" -name '*.java' -print0)
  tool javac -encoding UTF-8 -Xlint:all,-options,-path,-classfile -Werror "${options[@]}" "${sources[@]}"
}

# Debian's JNA always loads an installed native half first, so an installed jar has to go with it.
jna=/usr/share/java/jna.jar
[[ -f $jna ]] || jna=$jars/jna.jar
classpath=$work/desktop:$jars/json-android.jar:$jna:$jars/junit4.jar:$jars/hamcrest.jar
compile "$work/desktop" --release 8 -cp "$classpath" -- "$demo/core/src"

desktop_java() {
  tool java -Djava.awt.headless=true -Djna.nosys=false -Djava.library.path="$libraries/jni" \
    -XX:ErrorFile="$work/crash.log" -cp "$classpath" "$@"
}
