// Parses, sorts and hashes for the number of seconds given.
const end = Date.now() + 1000 * Number(process.argv[2]);
const tree = depth => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : Math.random());
const leaves = node => (node.left ? [...leaves(node.left), ...leaves(node.right)] : [node]);

while (Date.now() < end) {
  const sorted = leaves(JSON.parse(JSON.stringify(tree(10)))).sort((a, b) => a - b);
  require("crypto").createHash("sha256").update(sorted.join()).digest();
}
