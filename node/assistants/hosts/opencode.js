// Written by `fedke connect opencode --install`, which replaces this file. It passes events to `fedke hook`.
import { spawn } from "node:child_process"

const SETUP = null
const TOOLS = ["bash", "edit", "write", "apply_patch"]

export const Fedke = async ({ client, directory }) => {
  let servers = []
  const unfinished = new Set()

  // Whatever goes wrong, the answer is to say nothing.
  const hook = (event, session, fields) =>
    new Promise((resolve) => {
      const env = { ...process.env, ...SETUP.env, FEDKE_OPENCODE_SERVERS: JSON.stringify(servers) }
      const [program, ...words] = SETUP.command
      const child = spawn(program, words, { env, stdio: ["pipe", "pipe", "ignore"], timeout: 10_000 })
      let output = ""
      child.stdout.on("data", (chunk) => (output += chunk))
      child.on("error", () => resolve(""))
      child.on("close", () => resolve(output))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ event, session, folder: directory, ...fields }))
    })
      .then((output) => {
        const reply = JSON.parse(output)
        if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {})
        return reply
      })
      .catch(() => ({}))

  const handOver = async (id) => {
    const path = { id }
    const [info, messages] = await Promise.all([client.session.get({ path }), client.session.messages({ path })])
    await hook("idle", id, { export: { info: info.data, messages: messages.data } })
  }

  return {
    config: async (config) => {
      config.mcp = { fedke: { type: "local", command: SETUP.server, environment: SETUP.env }, ...config.mcp }
      servers = Object.keys(config.mcp)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const model = `${message.model.providerID}/${message.model.modelID}`
      const { text } = await hook("message", sessionID, { model, text: typed.map((part) => part.text).join("\n") })
      // Parts are kept in the order of their ids.
      if (text) parts.push({ ...typed[0], id: `${parts.at(-1).id}f`, text, synthetic: true })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!TOOLS.includes(tool)) return
      const { stop, text } = await hook("before", sessionID, { tool, args })
      if (stop) throw new Error(text)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.includes(tool) || !result) return
      const { text } = await hook("after", sessionID, { tool, args, text: result.output, exit: result.metadata?.exit })
      if (text) result.output += `\n\n<system-reminder>\n${text}\n</system-reminder>`
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") await hook("compacted", event.properties.sessionID)
      if (event.type !== "session.idle") return
      const work = handOver(event.properties.sessionID).catch(() => {})
      unfinished.add(work)
      await work
      unfinished.delete(work)
    },
    // `opencode run` exits as soon as its session is idle.
    dispose: async () => {
      await Promise.all(unfinished)
    },
  }
}
