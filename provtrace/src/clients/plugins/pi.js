import { ask } from "./ask.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{ notify(text: string, level: string): void }} ui
 * @property {{ getSessionFile(): string | undefined }} sessionManager
 */

/** @param {{ on(name: string, handler: (event: any, context: Context) => unknown): void }} pi */
export default function (pi) {
  let policy = "";
  let hasBlocked = false;
  /** @type {boolean | undefined} Whether pi asked before it ended a turn. Unknown until one has ended. */
  let isAsking;

  /** @type {(message: string | undefined, context: Context) => void} */
  const tell = (message, context) => {
    if (message && context.hasUI) context.ui.notify(message, "info");
    else if (message) console.error(message);
  };
  /** @param {Context} context */
  const mindVersion = (context) => {
    if (isAsking === false) tell("provtrace: this version of pi is not understood, so no turn is checked.", context);
  };

  /** @type {(name: string, context: Context) => ReturnType<typeof ask>} */
  const consult = async (name, context) => {
    const transcript_path = context.sessionManager.getSessionFile();
    const reply = await ask({ hook_event_name: name, cwd: context.cwd, transcript_path, stop_hook_active: hasBlocked });
    tell(reply.systemMessage, context);
    return reply;
  };

  pi.on("session_start", async (_, context) => {
    policy = (await consult("SessionStart", context)).hookSpecificOutput?.additionalContext ?? "";
  });
  pi.on("before_agent_start", (event, context) => {
    mindVersion(context);
    hasBlocked = false;
    return policy ? { systemPrompt: `${event.systemPrompt}\n\n${policy}` } : undefined;
  });
  pi.on("agent_end", () => void (isAsking ??= false));
  pi.on("session_shutdown", (_, context) => mindVersion(context));
  pi.on("agent_before_settle", async (event, context) => {
    isAsking = true;
    if (event.outcome !== "completed" || event.continue) return undefined;
    const { decision, reason } = await consult("Stop", context);
    if (decision !== "block") return undefined;
    hasBlocked = true;
    const message = { type: "custom_message", customType: "provtrace", content: reason, display: true };
    return { entries: [...event.entries, message], continue: true };
  });
}
