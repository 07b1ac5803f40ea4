#!/bin/sh
# Does what `provtrace enable claude` would. Where that has been run, its hook answers alone, with its own options.

# Claude Code reads a project's settings from the folder where it started, and from the repository's top.
top=$CLAUDE_PROJECT_DIR
while [ ! -e "$top/.git" ] && [ "$top" != "${top%/*}" ]; do
    top=${top%/*}
done
if grep -qsF ' hook --enabled' "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
    "$CLAUDE_PROJECT_DIR/.claude/settings.local.json" "$top/.claude/settings.local.json"; then
    exit 0
fi
# It takes a status of 2 for a block, which is what an older provtrace would give.
provtrace hook --enabled || exit 1
