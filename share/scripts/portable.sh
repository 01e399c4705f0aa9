# shellcheck shell=bash
# The portable build, for setup.sh: a compiler and libraries in the user's cache, which need no root. What it makes needs
# glibc 2.28 and the system's libcurl, SQLite and zlib.

portable_tools=(gxx_linux-64=14 sysroot_linux-64=2.28 cmake make ccache nodejs=22)
# These are RHEL 8's versions, so whatever that lacks does not compile or link. The program runs with the system's.
oldest_libraries=(libcurl=7.61.1 sqlite=3.26.0 zlib=1.2.11)
inner_libraries=(cli11=2.7.2 cpp-httplib=0.43.2 fmt=10.2.1 libabseil-static=20220623.0 nlohmann_json=3.12.0 xxhash=0.8.3
  yaml-cpp-static=0.8.0 yaml=0.2.5 libutf8proc=2.2.0) # Later builds of utf8proc have no static library.
portable_test_tools=(catch2=3 rapidcheck python=3.12 jq gzip util-linux sqlite openssl zsh curl)
# Only npm has simdjson's source. These two files are, byte for byte, singleheader/ of simdjson's own release 3.9.4.
simdjson_package=@nozbe/simdjson@3.9.4
simdjson_sums='a0410ae49e2e2fd967330fc22f91d7a06f3f6c5988bf53faa4855c2e3dee2805  simdjson.cpp
88a44cd77e0b443724f52bed7a3b86bcd84ed1c29a451ecc94210fc7d6aef069  simdjson.h'

portable=${cache:?}/portable-$(cksum <<<"${portable_tools[*]} ${oldest_libraries[*]} ${inner_libraries[*]} $simdjson_package" | cut -d' ' -f1)

# add_simdjson PREFIX
add_simdjson() (
  mkdir -p "$1/src"
  cd "$1/src" || exit
  say "fetching with npm: $simdjson_package"
  PATH=$portable/tools/bin:$PATH npm pack --silent "$simdjson_package" >/dev/null
  tar -xzf ./*.tgz --strip-components=2 package/src
  sha256sum --quiet --check <<<"$simdjson_sums" >&2
  cp simdjson.h ../include
  # The source has a further notice, on the code that asks what the processor can do.
  { tar -xzOf ./*.tgz package/LICENSE && sed -n '/^Copyright (c) 2016- *Facebook/,/POSSIBILITY OF SUCH DAMAGE/{p;/POSSIBILITY/q}' simdjson.cpp; } \
    >../notices/simdjson
)

# add_mustache PREFIX. Only Debian has this header; where there is no apt, the user brings it.
add_mustache() (
  mkdir -p "$1/debian" "$1/include/kainjow"
  cd "$1/debian" || exit
  if ! apt-get -qq download libkainjow-mustache-dev >&2; then
    say "save mustache.hpp of Kainjow's Mustache 4.1 as $1/include/kainjow/mustache.hpp, and run this again"
    exit 1
  fi
  dpkg-deb --extract ./*.deb .
  cp usr/share/doc/libkainjow-mustache-dev/copyright ../notices/mustache
  cp usr/include/kainjow/mustache.hpp ../include/kainjow
)

# Installs what is missing, and makes build_target use it.
need_portable() {
  local libraries=$portable/libraries name unpacked
  if [[ ! -e $portable/complete ]]; then
    rm -rf "$portable"
    from_conda create "$portable/tools" "${portable_tools[@]}"
    # The compiler would have every program look for its libraries in this folder.
    sed -i "s|-rpath $portable/tools/lib||" "$portable"/tools/lib/gcc/*/*/specs
    from_conda create "$libraries" "${oldest_libraries[@]}"
    from_conda install "$libraries" --no-deps "${inner_libraries[@]}"
    mkdir "$libraries/notices"
    for name in "${inner_libraries[@]%=*}"; do
      unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$libraries/conda-meta/$name"-[0-9]*.json)
      find "$unpacked/info" -type f \( -path '*/info/licenses/*' -o -path '*/info/LICENSE.txt' \) -exec cat {} + \
        >"$libraries/notices/${name%-static}"
    done
    cp "$portable/tools/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" "$libraries/notices/libstdc++"
    add_simdjson "$libraries"
    touch "$portable/complete"
  fi
  [[ -e $libraries/include/kainjow/mustache.hpp ]] || add_mustache "$libraries"
  mkdir -p "$portable/bin" # The tools' own folder also has an openssl, a node and more, which would hide the system's.
  ln -sf "$portable"/tools/bin/{cmake,ctest,cpack,make,ccache} "$portable/bin"
  PATH=$portable/bin:$PATH
  cmake_options=(-DGPUACCT_PORTABLE="$libraries" -DCMAKE_CXX_COMPILER="$portable/tools/bin/x86_64-conda-linux-gnu-g++"
    -DCMAKE_PREFIX_PATH="$libraries;$portable/tests" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF)
}

need_portable_tests() {
  [[ -x $portable/tests/bin/zsh ]] || from_conda create "$portable/tests" "${portable_test_tools[@]}"
  PATH=$PATH:$portable/tests/bin
  cmake_options+=(-DPYTHON="$portable/tests/bin/python3")
  ln -sf "$portable/tests/bin/python3" "$portable/bin" # RHEL 8's is too old.
}
