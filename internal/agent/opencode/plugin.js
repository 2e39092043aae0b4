// reanchor's plugin for OpenCode. It sends each event to settings.hook, and applies the answer.
// It throws nothing but a denial, because OpenCode would fail the turn.
import { spawn, spawnSync } from "node:child_process"
import { readdirSync, statSync, writeFile } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"

const second = 1000
const hookTimeout = 120 * second
const stopTimeout = 24 * 3600 * second // the hook at a stop runs the user's verification
const dialogDelay = 2 * second // --auto answers a dialog sooner
const longRetry = 60 * second

// A hook before these tools would have nothing to guard, save or record.
const onlyAfterTools = new Set(["read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch", "todoread", "todowrite"])

const args = process.argv.slice(2)
const headless = args.includes("run")
// An OpenCode that the agent starts inherits this plugin, but the host's prompts are not for it.
const nested = Boolean(process.env.REANCHOR_OPENCODE_COMMAND)
let opening = nested ? undefined : settings.opening

class Denial extends Error {}

const ignoreErrors = (handler) => async (...given) => {
  try {
    await handler(...given)
  } catch (error) {
    if (error instanceof Denial) throw new Error(error.message)
  }
}

const parse = (answer) => {
  try {
    return JSON.parse(answer) ?? {}
  } catch {
    return {}
  }
}

// start runs a command line. Its outcome never rejects.
function start([program, ...rest], input, timeout) {
  let child
  const outcome = new Promise((resolve) => {
    const out = [], err = []
    child = spawn(program, rest, { env: process.env, timeout })
    child.on("error", () => resolve({}))
    child.on("close", (status) => resolve({ status, out: String(Buffer.concat(out)), err: String(Buffer.concat(err)) }))
    child.stdout.on("data", (chunk) => out.push(chunk))
    child.stderr.on("data", (chunk) => err.push(chunk))
    child.stdin.on("error", () => {}).end(input)
  }).catch(() => ({}))
  return { outcome, end: () => child?.kill() }
}

// databasePath returns the file in which OpenCode stores its sessions. A build from another release
// channel has a file of its own, whose name a plugin is not told. It was the last to be written.
function databasePath() {
  const dir = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode")
  if (process.env.OPENCODE_DB) return process.env.OPENCODE_DB === ":memory:" ? undefined : resolve(dir, process.env.OPENCODE_DB)
  try {
    const written = (name) => statSync(join(dir, name)).mtimeMs
    const names = readdirSync(dir).filter((name) => /^opencode.*\.db(-wal)?$/.test(name))
    return join(dir, names.sort((a, b) => written(b) - written(a))[0].replace(/-wal$/, ""))
  } catch {
    return join(dir, "opencode.db")
  }
}

// compactionPoint returns the size at which OpenCode compacts, which leaves room for the reply.
function compactionPoint({ context, input, output }, settings) {
  if (!context || settings?.auto === false) return context
  const longest = Number(process.env.OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX) || 32000
  const reply = Math.min(output, longest) || longest
  return Math.max(0, input ? input - (settings?.reserved ?? Math.min(20000, reply)) : context - reply)
}

const textsOf = (parts) => parts.filter((part) => part.type === "text").map((part) => part.text)
const typedIn = (parts) => textsOf(parts.filter((part) => !part.synthetic)).join("\n")
const forkTitle = (title) => {
  const [, base = title, n = 0] = title.match(/^(.+) \(fork #(\d+)\)$/) ?? []
  return `${base} (fork #${Number(n) + 1})`
}

// insert adds our texts to the messages of a request. OpenCode stores none of them, so no brief
// outlives its reset, and each text keeps its place, so the provider's cache stays valid.
function insert(injected, messages) {
  const user = messages.findLast((message) => message.info.role === "user").info
  const last = messages.at(-1).info.id
  for (const [i, item] of [...injected.entries()].reverse()) {
    if (!messages.some((message) => message.info.id === item.after)) item.after = last
    const id = `${item.after}-reanchor${i}`
    const part = { id, messageID: id, sessionID: user.sessionID, type: "text", text: item.text, synthetic: true }
    messages.splice(messages.findIndex((message) => message.info.id === item.after) + 1, 0, { info: { ...user, id }, parts: [part] })
  }
}

// watchPrompts returns a function that reports whether a plugin wrote a prompt. No hook shows
// that, but all plugins share one client.
function watchPrompts(client) {
  const sent = []
  for (const method of ["prompt", "promptAsync", "command"]) {
    const send = client.session[method]
    client.session[method] = function (request) {
      try {
        const { parts, command } = request.body
        sent.push({ id: request.path.id, text: command ? `/${command}` : typedIn(parts) })
      } catch {}
      return send.apply(this, arguments)
    }
  }
  return (id, text) => {
    const i = sent.findIndex((prompt) => prompt.id === id && (prompt.text ? text.includes(prompt.text) : !text))
    return i >= 0 && sent.splice(i, 1).length > 0
  }
}

export const Reanchor = async ({ client, directory }) => {
  if (process.env.npm_config_fetch_retries === "00") delete process.env.npm_config_fetch_retries
  if (settings.loaded) writeFile(settings.loaded, "", () => {})
  const byPlugin = watchPrompts(client)
  const contexts = new Map() // by session id; a subagent has a session of its own
  const created = new Set()
  const dialogs = new Map()
  let current, waiter, disposed
  let servers = [], compaction

  // Talking to the hook.

  function payload(c, event, fields) {
    const usage = { ...c.usage, ...c.model }
    if (c.usage) c.usage.id = undefined // Each request is counted once.
    return JSON.stringify({ event, session: c.main ?? c.id, subagent: c.main && c.id, dir: directory, usage, ...fields })
  }

  function applyAnswer(c, answer) {
    if (answer.context) c.injected.push({ text: answer.context })
    if (answer.notice && headless) process.stderr.write(answer.notice + "\n")
    else if (answer.notice) client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {})
    return answer
  }

  // callHook keeps a context's hooks in order, since OpenCode does not wait for an event's handler.
  function callHook(c, event, fields) {
    const input = payload(c, event, fields)
    return (c.queue = c.queue.then(async () => {
      const hook = start(settings.hook, input, event === "stop" ? stopTimeout : hookTimeout)
      c.killStopHook = event === "stop" ? hook.end : undefined
      const { status, out } = await hook.outcome
      // If the hook was killed, the guard might have held the call.
      return applyAnswer(c, status === null && event === "tool.before" ? { deny: killedText } : parse(out))
    }).catch(() => ({})))
  }

  // Sessions.

  const history = async (id) => (await client.session.messages({ path: { id } })).data ?? []

  // contextOf returns a session's context. OpenCode reports no resume, so a session starts at its first use.
  async function contextOf(id, fromPlugin) {
    if (contexts.has(id)) return contexts.get(id)
    const info = (await client.session.get({ path: { id } })).data ?? {}
    // A session that a plugin creates for its own use is not a new conversation of the person's.
    const parent = info.parentID ? await contextOf(info.parentID) : fromPlugin && created.has(id) ? current : undefined
    if (contexts.has(id)) return contexts.get(id)
    const c = { id, main: parent && (parent.main ?? parent.id), injected: [], calls: new Set(), prompts: new Map(), queue: Promise.resolve() }
    contexts.set(id, c)
    if (!c.main) await startSession(c, info.title)
    return c
  }

  async function startSession(c, title) {
    const past = (await history(c.id)).filter((message) => message.info.role === "user")
    const source = past.length === 0 ? "new" : created.delete(c.id) ? "fork" : "resume"
    created.delete(c.id)
    current = c
    c.injected = []
    c.user = past.at(-1)?.info
    await callHook(c, "session.start", {
      source,
      database: databasePath(),
      parent: source === "fork" ? await forkedFrom(title) : undefined,
      past: past.map(({ info, parts }) => ({ text: typedIn(parts), time: info.time.created })),
    })
    if (settings.wake && !nested && !waiter) ignoreErrors(awaitHost)()
  }

  // Only its title ties a fork to its source. The list has the latest first.
  async function forkedFrom(title) {
    const sources = ((await client.session.list()).data ?? []).filter((session) => !session.parentID && forkTitle(session.title) === title)
    const named = (session) => contexts.has(session.id) || args.some((arg) => arg.endsWith(session.id))
    return (sources.find(named) ?? sources[0])?.id
  }

  // submit starts a turn. A prompt that names no agent would move the session to the default one.
  function submit(c, text) {
    const { agent, model } = c.user ?? {}
    return client.session.promptAsync({ path: { id: c.id }, body: { agent, model, variant: model?.variant, parts: [{ type: "text", text }] } })
  }

  async function awaitHost() {
    while (!disposed) {
      waiter = start(settings.wake, "")
      const { status, err } = await waiter.outcome
      if (status !== 2) break
      await submit(current, err)
    }
    waiter = undefined
  }

  // The end of a turn.

  // `run` exits as soon as its session is idle, so the stop hook runs before that, and blocks
  // OpenCode. OpenCode continues after a reply whose finish reason is unknown.
  function stopSync(c, reply) {
    const [program, ...rest] = settings.hook
    const { stdout } = spawnSync(program, rest, { env: process.env, input: payload(c, "stop", { text: c.lastReply }), timeout: stopTimeout, encoding: "utf8" })
    const { sendBack } = applyAnswer(c, parse(stdout))
    c.working = c.finished = false
    if (sendBack) {
      c.sendBack = sendBack
      reply.finish = "unknown"
    }
  }

  async function onIdle(c) {
    const { working, finished, error } = c
    c.working = c.finished = c.summarising = false
    c.error = undefined
    if (c.main) return working && callHook(c, "subagent.stop")
    if (error && error.name !== "MessageAbortedError") return callHook(c, "failed", { error })
    if (!working) return // as after /compact
    if (error || (!finished && !headless)) return callHook(c, "interrupted") // by Esc, or a No in a dialog
    const { sendBack } = await callHook(c, "stop", { text: c.lastReply })
    if (sendBack && !headless) await submit(c, sendBack)
  }

  // Events.

  function onPart(c, part) {
    if (part.type === "text" && part.time?.end && !part.synthetic && !c.summarising) c.lastReply = part.text
    if (part.type === "tool") c.usedTool = true
    if (part.type === "tool" && part.state.status === "error" && c.calls.delete(part.callID)) {
      callHook(c, "tool.failed", { tool: part.tool, call: part.callID, input: part.state.input, text: part.state.error, servers })
    }
    if (part.type === "step-finish") {
      c.usage = { id: part.id, tokens: part.tokens }
      if (!c.summarising) c.finished = !c.usedTool && !["tool-calls", "unknown"].includes(part.reason)
    }
  }

  function onDialog(c, { id, permission = "question", patterns, questions, tool }) {
    const text = (patterns ?? questions.map((q) => q.question)).join("\n")
    if (!headless) dialogs.set(id, setTimeout(ignoreErrors(() => callHook(c, "dialog", { tool: permission, call: tool?.callID, text })), dialogDelay))
  }

  function onEvent({ type, properties: p }) {
    if (type === "session.created") created.add(p.info.id)
    const c = contexts.get(p.sessionID)
    if (!c) return
    switch (type) {
      case "message.part.updated":
        return onPart(c, p.part)
      case "message.updated":
        return headless && !c.main && c.finished && p.info.finish && !p.info.summary && stopSync(c, p.info)
      case "message.removed": // by /undo
        return c.prompts.has(p.messageID) && callHook(c, "withdrawn", { text: c.prompts.get(p.messageID) })
      case "session.compacted":
        Object.assign(c, { injected: [], summarising: false, error: undefined })
        callHook(c, "compacted")
        return (c.usage = undefined)
      case "session.error":
        return (c.error = p.error)
      case "session.status":
        if (p.status.type === "idle") return onIdle(c)
        return p.status.type === "retry" && !c.main && p.status.next - Date.now() > longRetry && callHook(c, "retrying", { text: p.status.message, until: p.status.next })
      case "permission.asked":
      case "question.asked":
        return onDialog(c, p)
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        clearTimeout(dialogs.get(p.requestID))
        return dialogs.delete(p.requestID)
    }
  }

  const hooks = {
    config(config) {
      compaction = config.compaction
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^a-zA-Z0-9_-]/g, "_"))
    },
    event: ({ event }) => onEvent(event),
    "shell.env"(_, { env }) {
      env.REANCHOR_OPENCODE_COMMAND = String(process.pid)
    },
    async "command.execute.before"({ sessionID, command, arguments: given }) {
      ;(await contextOf(sessionID)).typed = `/${command} ${given}`.trim() // The prompt will be the command's template.
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const text = contexts.get(sessionID)?.typed ?? typedIn(parts)
      const fromPlugin = byPlugin(sessionID, text)
      const c = await contextOf(sessionID, fromPlugin)
      c.typed = undefined
      if (c.main) return callHook(c, "subagent.start", { agent: message.agent, text })
      c.killStopHook?.() // A prompt does not wait for the last turn's verification.
      if (settings.wake && c !== current && !fromPlugin) await startSession(c) // A launch follows one conversation at a time.
      c.user = message
      c.prompts.set(message.id, text)
      await callHook(c, "prompt", { text, byPlugin: fromPlugin, args })
    },
    "chat.params"({ sessionID, agent, model }) {
      const c = contexts.get(sessionID)
      if (c && agent !== "title" && !c.summarising) c.model = { model: model.id, window: compactionPoint(model.limit, compaction) }
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      const c = await contextOf(messages.at(-1).info.sessionID)
      if (c.summarising) return
      Object.assign(c, { working: true, finished: false, usedTool: false, lastReply: "", error: undefined })
      const pruned = messages.flatMap((message) => message.parts).filter((part) => part.state?.time?.compacted).length
      await callHook(c, "request", { pruned: pruned > (c.pruned ?? 0) })
      c.pruned = pruned
      if (c.sendBack) c.injected.push({ text: c.sendBack })
      c.sendBack = undefined
      insert(c.injected, messages)
    },
    async "experimental.session.compacting"({ sessionID }, { context }) {
      const c = await contextOf(sessionID)
      c.summarising = true
      const { guidance } = await callHook(c, "compacting")
      if (guidance) context.push(guidance)
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args: input }) {
      const c = await contextOf(sessionID)
      const { deny } = onlyAfterTools.has(tool) ? {} : await callHook(c, "tool.before", { tool, call: callID, input, servers })
      if (deny) throw new Denial(deny)
      c.calls.add(callID)
    },
    async "tool.execute.after"({ tool, sessionID, callID, args: input }, result) {
      const c = await contextOf(sessionID)
      c.calls.delete(callID)
      await callHook(c, "tool.after", { tool, call: callID, input, servers, onlyAfter: onlyAfterTools.has(tool), metadata: result?.metadata, text: result?.output ?? JSON.stringify(result?.content) })
    },
    async dispose() {
      disposed = true
      waiter?.end()
      dialogs.forEach(clearTimeout)
      for (const c of contexts.values()) {
        if (!headless) c.killStopHook?.()
        await (c.main || c === current ? c.queue : callHook(c, "session.end"))
      }
      if (current) await callHook(current, "session.end")
    },
  }

  if (opening) {
    const { session, prompt } = opening
    opening = undefined
    ignoreErrors(async () => submit(await contextOf(session), prompt))() // The client answers only once all plugins are loaded.
  }
  return Object.fromEntries(Object.entries(hooks).map(([name, handler]) => [name, ignoreErrors(handler)]))
}
