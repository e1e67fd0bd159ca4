# shellcheck shell=bash
# Completion for turnpike(1). The program knows the candidates; without any, bash offers files.

_turnpike() {
	local words candidate
	# COMP_WORDS is also split at ":" and "=", which addresses and options contain.
	local line=${COMP_LINE:0:COMP_POINT}
	read -ra words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=("")

	# Bash replaces only $2, the end of the last word.
	local kept=${words[-1]%"$2"}
	COMPREPLY=()
	while IFS= read -r candidate; do
		printf -v candidate %q "${candidate#"$kept"}"
		COMPREPLY+=("$candidate")
	done < <("$1" complete "${words[@]:1}" 2>/dev/null)
	[[ ${COMPREPLY[*]} != */ ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _turnpike turnpike
