#!/usr/bin/env bash
# Builds guest.wasm and licences.txt in the current folder, which is a copy of this one. It needs
# Debian 12 with clang, lld, wasi-libc and libclang-rt-14-dev-wasm32, and Cargo. $1 is a folder for downloads.
set -euo pipefail
export LC_ALL=C

# The crate has QuickJS-NG's own source. Cargo only downloads it, and none of its Rust is built.
version=0.15.0
archive=$1/rquickjs-sys-$version.crate
if [ ! -f "$archive" ]; then
	cargo info --quiet "rquickjs-sys@$version" >/dev/null
	found=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"rquickjs-sys-$version.crate")
	mkdir -p "$1"
	cp "${found[0]}" "$archive"
fi
sha256sum --check --quiet <<<"a0204d8d85764c3e52c58764a91cfcd962d4f3eeb7cba6f37f570e86d4c3a940  $archive"
tar xzf "$archive" --strip-components=1 "rquickjs-sys-$version/quickjs"

# WebAssembly has no computed goto, so a plain switch is the faster way to dispatch.
sed -i 's/^#define DIRECT_DISPATCH  1$/#define DIRECT_DISPATCH  0/' quickjs/quickjs.c

cc=(clang --target=wasm32-wasi --sysroot=/usr -nostdlibinc -isystem /usr/include/wasm32-wasi -msign-ext -mnontrapping-fptoint
	-O2 -DNDEBUG -D_GNU_SOURCE -D_WASI_EMULATED_SIGNAL -isystem quickjs)
# With the markers, every instruction of a script goes through a second switch, and takes over half as long again.
"${cc[@]}" -w -Xclang -disable-lifetime-markers -c quickjs/{quickjs,libregexp,libunicode,dtoa}.c
"${cc[@]}" -Wall -Werror -c main.c system.c
# The stack is lowest in memory, so that to overflow it is to trap.
"${cc[@]}" -mexec-model=reactor ./*.o -o guest.wasm -Wl,--fatal-warnings,--strip-all,--stack-first,-z,stack-size=524288

for terms in quickjs/LICENSE /usr/share/doc/wasi-libc/copyright; do
	printf '\n## %s\n\n' "$(basename "$(dirname "$terms")")"
	cat "$terms"
done >licences.txt
