# shellcheck shell=bash
# Functions that make the conda-forge environments and build in them. The caller sets $root to the checkout.
# Standard output belongs to the program that runs afterwards, so everything here goes to standard error.

fail() {
  echo "run: $1" >&2
  exit 1
}

if [[ -z ${HEADWISE_CUDA:-} ]]; then
  HEADWISE_CUDA=0
  if nvidia-smi -L >/dev/null 2>&1; then HEADWISE_CUDA=1; fi
fi
case $HEADWISE_CUDA in
  0) variant=cpu ;;
  1) variant=cuda ;;
  *) fail "HEADWISE_CUDA is '$HEADWISE_CUDA'; set it to 1 or 0" ;;
esac

# Several packages break in a path with white space, so such a checkout keeps its environments in the user's cache.
environments=${root:?}/.env
if [[ $root == *[[:space:]]* ]]; then
  environments=${XDG_CACHE_HOME:-$HOME/.cache}/headwise-environments/$(cksum <<<"$root" | cut -d' ' -f1)
  [[ $environments != *[[:space:]]* ]] || fail "move Headwise to a folder with no space in its path"
fi
prefix=$environments/$variant
build=$root/build/$variant

# Prints the package manager to use, after fetching micromamba if there is none.
package_manager() {
  local own=$environments/micromamba name
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$own"; do
    if type -P "$name"; then return; fi
  done
  echo "Fetching micromamba" >&2
  local release=https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
  curl -fsSL "$release" -o "$own.partial" || wget -q "$release" -O "$own.partial" ||
    fail "cannot download micromamba; check the network, or install micromamba, mamba or conda"
  chmod +x "$own.partial"
  mv "$own.partial" "$own"
  echo "$own"
}

# make_environment PREFIX FILE...: installs the packages that the files list, unless that is already done.
make_environment() {
  local target=$1 packages manager
  mapfile -t packages < <(sed -s -n '/^dependencies:/,$s/^  - //p' "${@:2}")
  local stamp="$target ${packages[*]}"
  if [[ -f $target/.packages && $(<"$target/.packages") == "$stamp" ]]; then return; fi
  mkdir -p "$environments"
  manager=$(package_manager)
  echo "Installing packages into $target (once; it takes a few minutes)" >&2
  rm -rf "$target" "$root/build/${target##*/}"
  "$manager" create --yes --quiet --prefix "$target" --override-channels --channel conda-forge "${packages[@]}" >&2 ||
    fail "the packages could not be installed; see the messages above"
  echo "$stamp" >"$target/.packages"
}

# Makes the main environment and puts its programs first on the path.
enter_environment() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "Headwise needs Linux on x86-64; on Windows, use WSL2"
  grep -qw avx2 /proc/cpuinfo || fail "Headwise needs a processor with AVX2"
  local files=("$root/packaging/environment.yml")
  if [[ $variant == cuda ]]; then files+=("$root/packaging/environment-cuda.yml"); fi
  make_environment "$prefix" "${files[@]}"
  export PATH=$prefix/bin:$PATH
}

# configure FOLDER [CMAKE OPTIONS...]
configure() {
  local compiler=$prefix/bin/x86_64-conda-linux-gnu-g++ cuda=()
  if [[ $variant == cuda ]]; then
    cuda=(-DCMAKE_CUDA_COMPILER="$prefix/bin/nvcc" -DCMAKE_CUDA_HOST_COMPILER="$compiler"
      -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache)
  fi
  # Flags from the user's own shell or conda environment would point at other libraries.
  env -u CXXFLAGS -u LDFLAGS -u CMAKE_PREFIX_PATH -u PKG_CONFIG_PATH cmake -S "$root" -B "$1" -G Ninja \
    --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" \
    -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
    -DHEADWISE_CUDA="$HEADWISE_CUDA" "${cuda[@]}" "${@:2}" >&2
}

# build TARGET...
build() {
  mkdir -p "$environments"
  # Two runs at once must not install or build over each other.
  exec {lock}>"$prefix.lock"
  flock "$lock"
  enter_environment
  [[ -f $build/build.ninja ]] || configure "$build"
  local quiet=(--quiet)
  if [[ ! -x $build/bin/${1/#all/headwise-tests} ]]; then quiet=(); fi
  ninja -C "$build" "${quiet[@]}" "$@" >&2
  exec {lock}>&-
}
