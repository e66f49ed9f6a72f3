"""Seeded manifests in the styles that charts use."""

NAMES = ["web", "web-0", "a", "y", "no", "null", "web.v1", "system:web", "0web", "12:30", "2024-01-01", "é", "w b"]
# Bodies that look like heads, and heads' worth of syntax in the wrong place.
BODIES = [
    "data:\n  name: decoy\n",
    "data:\n  file: |\n    kind: Secret\n    metadata:\n      name: decoy\n",
    "spec:\n  template:\n    metadata:\n      name: decoy\n",
    'note: "one\nkind: Decoy\nthree"\n',
    "extra: {a: b,\nmetadata: {name: decoy}}\n",
    "rules:\n- name: decoy\n  kind: Decoy\n",
    "items:\n- metadata:\n    name: item\n",
    "<<: {kind: Merged}\n",
    '"kind": Quoted\n',
    "kind : Spaced\n",
    "# kind: Comment\n",
    "\n",
]
METADATA = [
    "labels:\n@  name: decoy",
    "labels: {name: decoy}",
    "labels: {}",
    "annotations:\n@  text: |\n@    name: decoy",
    'annotations:\n@  text: "one\n@name: decoy\n@  three"',
    "annotations:\n@  text: 'one\nname: decoy'",
    "ownerReferences:\n@- name: decoy\n@  namespace: decoy",
    "<<: {namespace: merged}",
    "namespace:",
    "generateName: job-",
    "# name: decoy",
]


def scalar(random, value):
    head, tail = value[0], value[1:]
    usual = [value, f'"{value}"', f"'{value}'"]
    odd = [f"{value} # why", f"{value}  ", f"\t{value}", f"&a {value}", f"!!str {value}", f">-\n      {value}",
           f"\n      {value}", f'"\\u{ord(head):04x}{tail}"', f"{value}\n      more",
           *(f'"{head}\\{end}      {tail}"' for end in ("\n", "\r", "\x85", "\u2028"))]
    return random.choice(usual if random.random() < 0.8 else odd)


def document(random):
    indent = " " * random.choice([1, 2, 2, 4])
    name = random.choice(NAMES)
    fields = [f"name: {scalar(random, name)}", *random.sample(METADATA, random.randrange(3))]
    fields += [f"{key}: {scalar(random, 'other')}" for key in ("namespace", "name") if random.random() < 0.2]
    random.shuffle(fields)
    block = "".join(f"\n{indent}{field.replace('@', indent)}" for field in fields)
    metadata = block if random.random() < 0.9 else f" {{name: {scalar(random, name)}}}"
    kind = random.choice(["ConfigMap", "Role", "ConfigMapList"])
    parts = [f"apiVersion: {scalar(random, random.choice(['v1', 'a.test/v1']))}\n", f"kind: {scalar(random, kind)}\n",
             f"metadata:{metadata}\n", *random.sample(BODIES, random.randrange(3))]
    random.shuffle(parts)
    return "".join(parts).replace("\n", "\r\n" if random.random() < 0.1 else "\n")
