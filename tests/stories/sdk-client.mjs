// Drives `foreman mcp` with the official TypeScript SDK's client, and prints what each call gave.
// Arguments: the SDK's node_modules folder, the foreman program, and a JSON list of [tool, arguments].
import { createRequire } from 'node:module';

const [modules, command, calls] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');

const client = new Client({ name: 'test', version: '1' });
await client.connect(new StdioClientTransport({ command, args: ['mcp'], env: process.env }));
const results = [];
for (const [name, args] of JSON.parse(calls)) {
  const progress = [];
  const onprogress = ({ message }) => progress.push(message);
  const outcome = await client.callTool({ name, arguments: args }, undefined, { onprogress, timeout: 300_000 }).then(
    ({ content, isError }) => ({ text: content[0].text, failed: isError === true }),
    ({ message }) => ({ text: message, failed: true }),
  );
  results.push({ ...outcome, progress });
}
console.log(JSON.stringify({ tools: (await client.listTools()).tools, results }));
await client.close();
