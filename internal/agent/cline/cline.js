// Converts Cline's hooks to the events of `reanchor hook generic`.
import { execFileSync } from "node:child_process"

const program = "PROGRAM"
let session, dir, started, summary, brief
const running = new Set()

function callHook(event, fields) {
  try {
    const input = JSON.stringify({ v: 1, event, session, dir, ...fields })
    return JSON.parse(execFileSync(program, ["hook", "generic"], { input, stdio: "pipe" }))
  } catch {
    return {} // A fault of ours never stops Cline.
  }
}

const textOf = (message) => message.content.map((part) => part.text ?? "").join("")
const isSummary = (message) => message.metadata?.kind?.startsWith("compaction")
const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`

// One call may hold several commands, each a line or a program with its arguments.
function commandOf(input) {
  if (typeof input === "string") return input
  if (Array.isArray(input)) return input.map(commandOf).join("\n")
  if (input?.commands) return commandOf(input.commands)
  return [input?.command ?? input?.cmd ?? "", ...(input?.args ?? []).map(quoted)].join(" ")
}

export default {
  name: "reanchor",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    session = context.session?.sessionId
    dir = context.cwd
  },
  hooks: {
    beforeRun({ snapshot }) {
      if (snapshot.parentAgentId) return
      let context = ""
      if (!started) {
        const resumed = snapshot.messages.some((message) => message.role === "assistant")
        context = callHook("session_start", { reason: resumed ? "resume" : "" }).context ?? ""
        started = true
      }
      const prompt = snapshot.messages.findLast((message) => message.role === "user")
      const typed = prompt && textOf(prompt).match(/<user_input[^>]*>(.*)<\/user_input>/s)
      if (typed) context += callHook("prompt", { text: typed[1] }).context ?? ""
      return context ? { appendContext: context } : undefined
    },
    // Cline does not store this change, so it is made to every request.
    beforeModel({ snapshot, request }) {
      const last = request.messages.findLast(isSummary)
      if (snapshot.parentAgentId || !last) return
      if (summary !== JSON.stringify(last.metadata)) {
        summary = JSON.stringify(last.metadata)
        brief = callHook("reset").context
      }
      if (!brief) return
      const briefed = { ...last, content: [...last.content, { type: "text", text: brief }] }
      return { messages: request.messages.map((message) => (message === last ? briefed : message)) }
    },
    beforeTool({ tool, toolCall, input }) {
      if (tool.name !== "run_commands") return
      const { deny, context } = callHook("command", { id: toolCall.toolCallId, command: commandOf(input) })
      if (deny) return { skip: true, reason: deny }
      running.add(toolCall.toolCallId)
      return context ? { appendContext: context } : undefined
    },
    afterTool({ toolCall, input, result }) {
      if (!running.delete(toolCall.toolCallId)) return
      const parts = [result.output].flat()
      const failure = parts.find((part) => !part?.success)
      const exit = failure ? Number(failure.error?.match(/code (\d+)/)?.[1] ?? 1) : 0
      const output = parts.map((part) => part?.result || part?.error).join("\n")
      const { context } = callHook("result", { id: toolCall.toolCallId, command: commandOf(input), exit, output })
      return context ? { appendContext: context } : undefined
    },
  },
}
