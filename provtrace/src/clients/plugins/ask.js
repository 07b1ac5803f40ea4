import { spawn } from "node:child_process";

const COMMAND = "provtrace hook";
const PATIENCE_MS = 30_000;

/**
 * @typedef {object} Reply
 * @property {string} [decision]
 * @property {string} [reason]
 * @property {string} [systemMessage]
 * @property {{ additionalContext?: string }} [hookSpecificOutput]
 */

/**
 * Runs the hook as the other clients do. Whatever goes wrong, the agent goes on.
 * @param {{ hook_event_name: string, cwd: string } & Record<string, unknown>} input
 * @returns {Promise<Reply>}
 */
export async function ask(input) {
  try {
    const hook = spawn("/bin/sh", ["-c", COMMAND], { cwd: input.cwd, timeout: PATIENCE_MS });
    let printed = "";
    hook.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
    hook.stderr.resume();
    hook.stdin.on("error", () => {}).end(JSON.stringify(input));
    await new Promise((resolve, reject) => hook.on("close", resolve).on("error", reject));
    return JSON.parse(printed);
  } catch {
    return { systemMessage: `provtrace: this turn was not checked: \`${COMMAND}\` gave no answer.` };
  }
}
