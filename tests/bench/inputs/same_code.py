# same_code.py THREADS JOBS: jobs that run much of the interpreter, shared out among the threads.
import ast, json, re, sys, textwrap, threading

threads, jobs = map(int, sys.argv[1:])
source = open(textwrap.__file__).read()
together = threading.Barrier(threads)


def work():
    together.wait()
    for _ in range(jobs // threads):
        compile(ast.parse(source), "source", "exec")
        json.loads(json.dumps(sorted(re.findall(r"\w+", source))))
        textwrap.wrap(source)
    together.wait()


workers = [threading.Thread(target=work) for _ in range(threads)]
for each in workers:
    each.start()
for each in workers:
    each.join()
