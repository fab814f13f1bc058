import { join } from "node:path";

// llama.cpp reads GGUF, and its converter needs Python and PyTorch. This one covers the SmolLM2 family alone:
// the Llama architecture, BF16 weights in one file, and a byte-pair vocabulary.

const alignment = 32;
const types = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };

const u32 = (value) => Buffer.from(new Uint32Array([value]).buffer);
const u64 = (value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer);
const encoders = {
  u32,
  i32: u32,
  f32: (value) => Buffer.from(new Float32Array([value]).buffer),
  bool: (value) => Buffer.from([Number(value)]),
  string: (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]),
};

function field(key, type, value) {
  const body = Array.isArray(value)
    ? [u32(types.array), u32(types[type]), u64(value.length), ...value.map(encoders[type])]
    : [u32(types[type]), encoders[type](value)];
  return Buffer.concat([encoders.string(key), ...body]);
}

function metadata(config, tokenizer, { chat_template }) {
  const { vocab, merges } = tokenizer.model;
  const tokens = [];
  for (const [token, id] of Object.entries(vocab)) tokens[id] = token;
  const control = new Set(tokenizer.added_tokens.filter(({ special }) => special).map(({ id }) => id));
  return [
    ["general.architecture", "string", "llama"],
    ["llama.block_count", "u32", config.num_hidden_layers],
    ["llama.context_length", "u32", config.max_position_embeddings],
    ["llama.embedding_length", "u32", config.hidden_size],
    ["llama.feed_forward_length", "u32", config.intermediate_size],
    ["llama.attention.head_count", "u32", config.num_attention_heads],
    ["llama.attention.head_count_kv", "u32", config.num_key_value_heads],
    ["llama.attention.layer_norm_rms_epsilon", "f32", config.rms_norm_eps],
    ["llama.rope.freq_base", "f32", config.rope_theta],
    ["tokenizer.ggml.model", "string", "gpt2"],
    ["tokenizer.ggml.pre", "string", "smollm"],
    ["tokenizer.ggml.tokens", "string", tokens],
    ["tokenizer.ggml.token_type", "i32", tokens.map((_, id) => (control.has(id) ? 3 : 1))],
    ["tokenizer.ggml.merges", "string", merges.map((pair) => [pair].flat().join(" "))],
    ["tokenizer.ggml.bos_token_id", "u32", config.bos_token_id],
    ["tokenizer.ggml.eos_token_id", "u32", config.eos_token_id],
    ["tokenizer.ggml.add_bos_token", "bool", false],
    ["tokenizer.chat_template", "string", chat_template],
  ].map((entry) => field(...entry));
}

const renames = [
  ["model.embed_tokens", "token_embd"],
  ["model.norm", "output_norm"],
  ["lm_head", "output"],
  ["model.layers", "blk"],
  ["input_layernorm", "attn_norm"],
  ["post_attention_layernorm", "ffn_norm"],
  ["self_attn.o_proj", "attn_output"],
  [/self_attn\.(\w)_proj/, "attn_$1"],
  [/mlp\.(\w+)_proj/, "ffn_$1"],
];

/** Matrices become F16 and vectors F32. Query and key rows are interleaved, as llama.cpp's rotary embedding wants. */
function converted(name, shape, bf16, headSize) {
  const values = new Float32Array(bf16.length);
  const bits = new Uint32Array(values.buffer);
  const width = shape.at(-1);
  const rotary = /attn_[qk]\./.test(name);
  for (let row = 0; row < bf16.length / width; row++) {
    const inHead = row % headSize;
    const from = rotary ? row - inHead + (inHead % 2) * (headSize / 2) + (inHead >> 1) : row;
    for (let column = 0; column < width; column++) bits[row * width + column] = bf16[from * width + column] << 16;
  }
  return shape.length === 1 ? values : new Float16Array(values);
}

const padding = (length) => Buffer.alloc((alignment - (length % alignment)) % alignment);

/** Writes the model in `folder`, as Hugging Face lays it out, to a GGUF file. */
export async function writeGguf(folder, path) {
  const [config, tokenizer, tokenizerConfig] = await Promise.all(
    ["config.json", "tokenizer.json", "tokenizer_config.json"].map((name) => Bun.file(join(folder, name)).json()),
  );
  const weights = Bun.file(join(folder, "model.safetensors"));
  const start = 8 + Number(new BigUint64Array(await weights.slice(0, 8).arrayBuffer())[0]);
  const { __metadata__, ...index } = await weights.slice(8, start).json();
  const tensors = Object.entries(index).map(([name, tensor]) => ({
    ...tensor,
    name: renames.reduce((renamed, [from, to]) => renamed.replace(from, to), name),
  }));
  if (config.model_type !== "llama" || tensors.some(({ dtype }) => dtype !== "BF16")) {
    throw new Error(`${folder} is not a BF16 Llama model.`);
  }

  const fields = metadata(config, tokenizer, tokenizerConfig);
  const header = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(fields.length), ...fields];
  let offset = 0;
  for (const { name, shape } of tensors) {
    const isMatrix = shape.length > 1;
    header.push(encoders.string(name), u32(shape.length), ...shape.toReversed().map(u64));
    header.push(u32(Number(isMatrix)), u64(offset));
    offset += shape.reduce((size, side) => size * side, isMatrix ? 2 : 4);
    offset += padding(offset).length;
  }

  const file = Bun.file(path).writer();
  const write = async (bytes) => {
    await file.write(Buffer.concat([bytes, padding(bytes.length)]));
    await file.flush();
  };
  await write(Buffer.concat(header));
  for (const { name, shape, data_offsets } of tensors) {
    const bf16 = new Uint16Array(await weights.slice(start + data_offsets[0], start + data_offsets[1]).arrayBuffer());
    await write(Buffer.from(converted(name, shape, bf16, config.hidden_size / config.num_attention_heads).buffer));
  }
  await file.end();
}
