import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ask } from "./ask.js";

const DATA = join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "opencode");
const DATABASE = resolve(DATA, process.env.OPENCODE_DB || "opencode.db");

/**
 * The sessions whose turn is yet to be checked, and whether the hook has already blocked it.
 * @type {Map<string, boolean>}
 */
const due = new Map();

/** @type {(cwd: string) => ReturnType<typeof ask>} */
const start = (cwd) => ask({ hook_event_name: "SessionStart", cwd });

/** @type {(session: string, cwd: string) => ReturnType<typeof ask>} */
async function stop(session, cwd) {
  const input = { session_id: session, transcript_path: DATABASE, stop_hook_active: due.get(session) };
  const reply = await ask({ hook_event_name: "Stop", cwd, ...input });
  if (reply.decision === "block") due.set(session, true);
  return reply;
}

/**
 * OpenCode 1 has no hook that can hold a turn open, so the evidence starts another.
 * @param {{ client: any, directory: string }} project
 */
async function server({ client, directory }) {
  /** @type {Map<string, Promise<void>>} */
  const reviews = new Map();
  /** @type {Map<string, object>} */
  const choices = new Map();
  let [policy, isLeaving] = ["", false];

  /** @param {string | undefined} message */
  const tell = (message) => {
    if (message && isLeaving) console.error(message);
    else if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
  };
  /** @param {string} id */
  const review = async (id) => {
    if ((await client.session.get({ path: { id } })).data?.parentID) return;
    const { decision, reason, systemMessage } = await stop(id, directory);
    tell(systemMessage);
    if (decision !== "block") return;
    const body = { ...choices.get(id), parts: [{ type: "text", text: reason, synthetic: true }] };
    /** @type {{ type: string, text?: string }[]} */
    const parts = (await client.session.prompt({ path: { id }, body })).data?.parts ?? [];
    // `opencode run` has stopped printing by now.
    if (isLeaving) tell(parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
    tell((await stop(id, directory)).systemMessage);
  };

  return {
    /** @type {(input: any, output: { parts: { synthetic?: boolean }[] }) => Promise<void>} */
    "chat.message": async ({ sessionID, agent, model }, { parts }) => {
      if (parts.every((part) => part.synthetic)) return;
      due.set(sessionID, false);
      const isNew = !choices.has(sessionID);
      choices.set(sessionID, { agent, model });
      if (!isNew) return;
      const reply = await start(directory);
      policy = reply.hookSpecificOutput?.additionalContext ?? "";
      tell(reply.systemMessage);
    },
    /** @type {(input: unknown, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async (_, { system }) => {
      if (policy) system.push(policy);
    },
    /** @param {{ event: { type: string, properties: { sessionID: string } } }} input */
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.error") due.delete(id);
      if (event.type !== "session.idle" || due.get(id) !== false || reviews.has(id)) return;
      const reviewed = review(id).catch(() => {});
      reviews.set(id, reviewed);
      await reviewed;
      reviews.delete(id);
    },
    dispose: async () => {
      isLeaving = true;
      await Promise.all(reviews.values());
    },
  };
}

/**
 * OpenCode 2. It gives a plugin on the server no way to show the user a notice.
 * @param {{ location?: { directory: string }, session: any }} context
 */
async function setup({ location, session }) {
  // OpenCode 1 calls this too, with less.
  if (!location) return;
  await session.hook("prompt", async (/** @type {{ sessionID: string }} */ { sessionID }) => {
    if (!due.has(sessionID)) await start(location.directory);
    due.set(sessionID, false);
  });
  await session.hook("experimental.idle", async (/** @type {{ sessionID: string }} */ { sessionID }) => {
    if ((await session.get({ sessionID })).parentID) return;
    const { decision, reason } = await stop(sessionID, location.directory);
    if (decision === "block") await session.synthetic({ sessionID, text: reason });
  });
}

export default { id: "provtrace", server, setup };
