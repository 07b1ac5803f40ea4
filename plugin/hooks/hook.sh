#!/bin/sh
# Does what `provtrace enable claude` would. Where that has been run, its hook answers alone, with its own options.
for settings in "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" "$CLAUDE_PROJECT_DIR/.claude/settings.local.json"; do
    if grep -qsF ' hook --enabled' "$settings"; then
        exit 0
    fi
done
# Claude Code takes a status of 2 for a block, which is what an older provtrace would give.
provtrace hook --enabled || exit 1
