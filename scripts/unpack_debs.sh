# unpack_debs FOLDER SUITE PACKAGE...
# Unpacks packages from this system's own mirror into FOLDER, with what they need. It needs no root.
# For this system's own release, an empty SUITE, what is installed already is left out.
unpack_debs() {
  local own=$1 suite=$2 release mirror package
  shift 2
  [[ ! -e $own/unpacked ]] || return 0
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v release="$release" '$1 == release && !found { print $2; found = 1 }')
  mkdir -p "$own"/apt/{lists,archives}/partial
  echo "deb $mirror ${suite:-$release} main universe" >"$own/apt/sources.list"
  local apt=(apt-get -qq -o Debug::NoLocking=1 -o Dir::Etc::SourceList="$own/apt/sources.list"
    -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$own/apt/lists" -o Dir::Cache="$own/apt"
    -o APT::Sandbox::User="$(id -un)" ${suite:+-o Dir::State::status=/dev/null} "${apt_options[@]}")
  "${apt[@]}" update 2>&1 | grep -v universe >&2 || true
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@"
  for package in "$own"/apt/archives/*.deb; do dpkg -x "$package" "$own"; done
  touch "$own/unpacked"
}
apt_options=()
