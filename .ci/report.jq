# Turns the events of "go test -json" into a report, and fails unless every test passed.
def id: "\(.Package) \(.Test)";
def count($action): map(select(.Test and .Action == $action)) | length;

# A test with no result was running when its package panicked or timed out.
(map(select(.Test and .Action == "pass") | {key: id, value: true}) | from_entries) as $passed
| (.[] | select(.Output and ($passed[id] | not)) | .Output | select(test("^(=== |PASS$)") | not)),
  ("\(count("pass")) passed, \(count("fail")) failed, \(count("skip")) skipped\n"),
  (select(count("pass") == 0 or count("fail") + count("skip") > 0) | "every test must run and pass\n" | halt_error)
