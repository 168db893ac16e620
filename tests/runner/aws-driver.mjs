// One agent on AWS's own client, which speaks HTTP/2 unless this driver is given --http1.
import { serve, textOf } from "../../drivers/typescript/handoff-kit.mjs";
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";

function build({ model, instructions }) {
  const client = new BedrockRuntimeClient({
    region: "us-east-1",
    endpoint: model.base_url,
    credentials: { accessKeyId: model.api_key, secretAccessKey: model.api_key },
    maxAttempts: 1,
    ...(process.argv.includes("--http1") && { requestHandler: new NodeHttpHandler() }),
  });
  async function run(turn) {
    const messages = [{ role: "user", content: [{ text: textOf(turn.user) }] }];
    const reply = await client.send(new ConverseCommand({ modelId: model.id, system: [{ text: instructions }], messages }));
    return { output: reply.output.message.content[0].text };
  }
  return { run };
}

serve({ build, name: "aws-client", packages: [], kinds: ["agent"], providers: ["bedrock"], exact: [] });
