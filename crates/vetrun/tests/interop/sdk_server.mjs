// A server on the official SDK: over stdio, or over streamable HTTP with the argument `http`.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const server = new McpServer({ name: "demo", version: "1.0.0" });
server.registerTool("look_up", { description: "Gives a value.", inputSchema: { key: z.string() } }, ({ key }) => ({
  content: [{ type: "text", text: `${key} is 42` }],
}));
server.registerTool("explode", { description: "Fails." }, () => {
  throw new Error("it exploded");
});

if (process.argv[2] === "http") {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const http = createServer((request, response) => {
    if (request.headers.authorization === "Bearer the-tracker-token") {
      transport.handleRequest(request, response);
    } else {
      response.writeHead(401).end();
    }
  });
  http.listen(0, "127.0.0.1", () => console.log(http.address().port));
  process.stdin.on("end", () => process.exit()).resume();
} else {
  await server.connect(new StdioServerTransport());
}
