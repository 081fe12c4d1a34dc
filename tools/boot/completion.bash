# SPDX-License-Identifier: GPL-2.0
# Bash's completion for poketrace-boot. It takes options, and their choices, from --help.

_poketrace_boot() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words

	# What follows -- is the guest's command.
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return
	# Bash makes three words of --arch=x86.
	[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=
	if [[ $word == -* ]]; then
		words=$("$1" --help | sed -n 's/^  \(-h, \)\?\(--[a-z]*\).*/\2/p')
	elif [[ $before =~ ^--[a-z]+$ ]]; then
		words=$("$1" --help | sed -n "s/^  $before {\([^}]*\)}.*/\1/p" | tr , ' ')
	else
		return
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _poketrace_boot poketrace-boot
