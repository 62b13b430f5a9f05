#!/usr/bin/env bash
# Builds guest.wasm and licences.txt in the current folder, which is a copy of this one. It needs
# Debian 12 with clang, lld, wasi-libc and libclang-rt-14-dev-wasm32. $1 is a folder for downloads.
set -euo pipefail
downloads=$1
export LC_ALL=C

# unpack takes a project's own release from a Debian source package, and checks its SHA-256.
unpack() {
	local package=$1 version=$2 suite=$3 sum=$4
	local archive=$downloads/${package}_$version.orig.tar.gz
	if [ ! -f "$archive" ]; then
		local apt=(apt-get -qq -o "Dir::Etc::SourceList=$downloads/sources.list" -o Dir::Etc::SourceParts=/dev/null
			-o "Dir::State::Lists=$downloads/lists" -o "Dir::Cache=$downloads")
		mkdir -p "$downloads/lists/partial"
		# shellcheck disable=SC2016 # The format is apt's.
		echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
			"$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p) $suite main" >"$downloads/sources.list"
		"${apt[@]}" update
		# Debian's own patches come too, and are not used, so only the check below counts.
		(cd "$downloads" && "${apt[@]}" source --download-only "$package") || true
	fi
	sha256sum --check --quiet <<<"$sum  $archive"
	mkdir "$package"
	tar xzf "$archive" -C "$package" --strip-components=1
}
unpack jq 1.7.1 trixie fc75b1824aba7a954ef0886371d951c3bf4b6e0a921d1aefc553f309702d6ed1
unpack libonig 6.9.9 trixie 001aa1202e78448f4c0bf1a48c76e556876b36f16d92ce3207eccfd61d99f2a0
unpack file 5.44 bookworm 3751c7fba8dbc831cb8d7cc8aff21035459b8ce5155ef8b0880a27d028475f3b

cc=(clang --target=wasm32-wasi --sysroot=/usr -nostdlibinc -isystem /usr/include/wasm32-wasi -O2 -D_GNU_SOURCE -D_WASI_EMULATED_SIGNAL)

# compile makes the objects of a project, from sources that are named after its flags and a "--".
compile() {
	local project=$1 flags=()
	while shift && [ "$1" != -- ]; do flags+=("$1"); done
	shift
	for source; do
		"${cc[@]}" "${flags[@]}" -c "$source" -o "$project-$(basename "$source" .c).o"
	done
}

# have writes what a project's configure script would find.
have() { for feature; do echo "#define HAVE_${feature^^} 1"; done; }

{
	have alloca alloca_h stdint_h inttypes_h sys_types_h unistd_h
	printf '#define SIZEOF_%s\n' 'INT 4' 'LONG 4' 'LONG_LONG 8' 'VOIDP 4'
} >libonig/src/config.h
compile onig -w -- libonig/src/{reg{parse,comp,exec,enc,error,syntax,version},st,unicode,unicode_{unfold,fold1,fold2,fold3}_key,ascii,utf8}.c

have alloca_h libonig memmem isatty setlocale strftime strptime timegm gmtime_r localtime_r gettimeofday pthread_key_create pthread_once atexit \
	{a,}{cos,sin,tan}{,h} atan2 cbrt ceil copysign drem erf{,c} exp{,10,2,m1} fabs fdim floor fma{,x} fmin fmod frexp hypot ilogb {j,y}{0,1,n} \
	ldexp lgamma{,_r} log{,10,1p,2,b} modf nearbyint next{after,toward} pow remainder rint round scalb{,ln,n} significand sqrt tgamma trunc >jq/config.h
echo '#define JQ_VERSION "1.7.1"' >jq/src/version.h
echo '#define JQ_CONFIG "wasm32-wasi"' >jq/src/config_opts.inc
sed -e 's/[\"]/\\&/g' -e 's/.*/"&\\n"/' jq/src/builtin.jq >jq/src/builtin.inc
flags=(-w -include jq/config.h -include include/missing.h -Iinclude -Ijq -Ilibonig/src -DIEEE_8087 -DUSE_DECNUM -Dmain=jq_main -Dlocaltime_r=local_time)
# util.c has a strptime for Windows, which knows more directives than the C library's, such as %z.
sed -i -e 's/^#if defined(WIN32) && !defined(HAVE_STRPTIME)$/#if 1/' -e 's|"%y/%m/%d"|"%m/%d/%y"|' jq/src/util.c
compile jq "${flags[@]}" -- \
	jq/src/{builtin,bytecode,compile,execute,jq_test,jv,jv_{alloc,aux,dtoa,dtoa_tsd,file,parse,print,unicode},lexer,linker,locfile,main,parser,util}.c \
	jq/src/decNumber/dec{Context,Number}.c

{
	have stdint_h inttypes_h unistd_h getopt_h getopt_long struct_option wchar_h wctype_h wcwidth mbrtowc asctime_r ctime_r gmtime_r localtime_r \
		asprintf vasprintf dprintf getline pread strcasestr strndup strtof memmem
	printf '#define %s\n' 'VERSION "5.44"' 'MAGIC "/usr/share/misc/magic"' 'BUILTIN_ELF 1' 'ELFCORE 1'
} >file/src/config.h
sed 's/X\.YY/544/' file/src/magic.h.in >file/src/magic.h
sources=(file/src/{apprentice,ascmagic,buffer,cdf,cdf_time,compress,der,encoding,fmtcheck,fsmagic,funcs,is_{csv,json,tar},magic,print,readcdf,readelf,softmagic}.c)
flags=(-w -DHAVE_CONFIG_H -Ifile/src)
# The program compiles its own database, so it is first built for this machine.
clang -O1 -D_GNU_SOURCE "${flags[@]}" "${sources[@]}" file/src/{file,strlcat,strlcpy}.c -o file/native
cp file/magic/{Header,Localstuff} file/magic/Magdir
file/native -C -m file/magic/Magdir
clang -O1 pack.c -o pack
./pack <Magdir.mgc >magic.packed
flags+=(-include include/missing.h -DHAVE_STRLCPY -DHAVE_STRLCAT)
compile file "${flags[@]}" -- "${sources[@]}"
compile file "${flags[@]}" -Dmain=file_main -Dmagic_load=load_magic -- file/src/file.c

compile own -Wall -Werror -Ifile/src "-DMAGIC_SIZE=$(wc -c <Magdir.mgc)" -- main.c system.c
clang --target=wasm32-wasi -c magic.s -o own-magic.o
# The stack is lowest in memory, so that to overflow it is to trap.
"${cc[@]}" -mexec-model=reactor ./*.o -lwasi-emulated-signal -o guest.wasm \
	-Wl,--fatal-warnings,--strip-all,--stack-first,-z,stack-size=1048576,--wrap=__tm_to_tzname,--wrap=strptime

for terms in jq/COPYING libonig/COPYING file/COPYING /usr/share/doc/wasi-libc/copyright; do
	printf '\n## %s\n\n' "$(basename "$(dirname "$terms")")"
	cat "$terms"
done >licences.txt
