"""Ordinary interpreter work: dictionaries, strings, sorting, JSON and regular expressions."""
import json
import re

counts = {}
x = 1
for _ in range(400_000):
    x = x * 16807 % 2147483647
    word = f"w{x % 50021:x}"
    counts[word] = counts.get(word, 0) + 1
ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
text = json.dumps(ranked)
print(ranked[:3], len(json.loads(text)), len(re.findall(r"w[a-f]+\d", text)))
