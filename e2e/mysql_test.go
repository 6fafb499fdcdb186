package e2e

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"lvl/internal/mysqltest"
	"lvl/internal/testenv"
)

var mysql = engine{
	name:     "mysql",
	require:  func(t testing.TB) { testenv.Server(t, "LVL_TEST_MYSQL") },
	newStore: func(t testing.TB) string { return mysqltest.New(t).Address() },
}

func init() { engines = append(engines, mysql) }

func userOf(t testing.TB, address string) *user {
	return newUser(t, engine{newStore: func(testing.TB) string { return address }})
}

// variedRecords returns records in several sublevels, with every kind of key and value.
func variedRecords(count int) string {
	var records strings.Builder
	sublevels := []string{"/", "hello", "foo/bar", "foo_bar", "Foo/Bar", "今天"}
	values := []string{
		`"value":{"b":1.10,"a":[null]}`, `"value":"it's \\ \u0000\n"`, `"value":""`, `"value":"27"`, `"value":27`,
		`"value":"/wA=","valueEncoding":"base64"`, `"value":true,"expires":"2200-01-02T03:04:05.123456Z"`,
	}
	for i := range count {
		fmt.Fprintf(&records, `{"sublevel":%q,"key":"k%d",%s}`+"\n", sublevels[i%len(sublevels)], i, values[i%len(values)])
	}
	return records.String() + `{"key":"/wAn","keyEncoding":"base64","value":1}` + "\n"
}

func TestAStoreMovesToMySQLAndBack(t *testing.T) {
	count := testenv.Scale(5000, 1_000_000)
	u := newUser(t, directory)
	u.env = append(u.env, "TABLES="+mysqltest.New(t).Address())
	u.must(variedRecords(count), "lvl", "batch")
	got := u.shell(`
		lvl list -r | lvl --db "$TABLES" batch
		within 256 lvl --db "$TABLES" list -r | lvl --db back batch
		lvl --db "$TABLES" backup copy
		for db in "$TABLES" back copy; do
			cmp <(lvl list -r) <(lvl --db "$db" list -r)
			cmp <(lvl list -r --raw --reverse) <(lvl --db "$db" list -r --raw --reverse)
			lvl --db "$db" check >/dev/null
		done
		lvl --db back list -r | wc -l`)
	if strings.TrimSpace(got) != fmt.Sprint(count+1) {
		t.Fatalf("%s keys came back, want %d", got, count+1)
	}
}

func TestABadBatchChangesNoTable(t *testing.T) {
	db := mysqltest.New(t)
	u := userOf(t, db.Address())
	u.must(variedRecords(20), "lvl", "batch")
	good := strings.ReplaceAll(variedRecords(20_000), `"k1`, `"new`)
	for _, bad := range []struct {
		record, says string
		status       int
	}{
		{`{"key":"k"`, "line 20002", 2},
		{`{"key":"k"}`, "line 20002", 2},
		{`{"key":"` + strings.Repeat("k", 3073) + `","value":1}`, "over the limit of 3 KiB", 2},
		{`{"key":"k","value":"` + strings.Repeat("v", 16<<20+1) + `"}`, "over the limit of", 2},
		{`{"key":"k0","value":1,"ifAbsent":true}`, "already exists", 1},
		// The server refuses this one, after it has taken all the rows before it.
		{`{"sublevel":"今天","key":"zzz","value":1}`, "refused by a trigger", 3},
	} {
		if bad.status == 3 {
			db.Exec("CREATE TRIGGER refuse BEFORE INSERT ON `今天` FOR EACH ROW " +
				"IF NEW.key = 'zzz' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'refused by a trigger'; END IF")
		}
		before := db.Contents()
		if got := u.try(good+bad.record, "lvl", "batch"); got.status != bad.status || !strings.Contains(got.stderr, bad.says) {
			t.Errorf("%.50s: status %d, %.300s", bad.record, got.status, got.stderr)
		}
		if !reflect.DeepEqual(db.Contents(), before) {
			t.Fatalf("%.50s changed a table", bad.record)
		}
	}
}

func TestADumpRestoresAStore(t *testing.T) {
	testenv.Program(t, "mariadb-dump")
	from, to := mysqltest.New(t), mysqltest.New(t)
	u := userOf(t, from.Address())
	password, _ := from.URL.User.Password()
	u.env = append(u.env, "MYSQL_PWD="+password, "FROM="+from.Name(), "TO="+to.Name(), "RESTORED="+to.Address(),
		fmt.Sprintf("LOGIN=--no-defaults -h %s -P %s -u %s", from.URL.Hostname(), from.URL.Port(), from.URL.User.Username()))
	u.must(variedRecords(50), "lvl", "batch")
	u.shell(`
		mariadb-dump $LOGIN --single-transaction --hex-blob "$FROM" | mariadb $LOGIN "$TO"
		for db in "$LVL_DB" "$RESTORED"; do lvl --db "$db" put -s foo/bar after restore; done
		cmp <(lvl list -r) <(lvl --db "$RESTORED" list -r)
		cmp <(lvl watch -r --prefix '' --since 0 --once --seq) <(lvl --db "$RESTORED" watch -r --prefix '' --since 0 --once --seq)
		lvl --db "$RESTORED" check`)
}

func TestASuspendedMySQLReaderHoldsUpNoWriter(t *testing.T) {
	u := newUser(t, mysql)
	u.must(variedRecords(60_000), "lvl", "batch")
	want := u.lvl("list", "-r")
	// Once dd has a byte, the listing is under way and stuck on its pipe until cat starts.
	reader := u.launch(u.command("bash", "-c", `exec 3<&0; lvl list -r | { dd bs=1 count=1 2>/dev/null; echo begun >&2; read -r <&3; cat; }`), false)
	u.check(reader.stderr.await("begun"))
	u.shell(`lvl del -s hello --prefix k; lvl del -s 今天 --prefix k; lvl put -s new k v; lvl compact`)
	u.check(reader.stdin.Close())
	if status := reader.wait(); status != 0 || reader.stdout.String() != want {
		t.Fatalf("status %d, and %d bytes listed of %d: %s", status, len(reader.stdout.String()), len(want), reader.stderr)
	}
}

func TestMySQLPasswordIsInNoOutputOrFile(t *testing.T) {
	db := mysqltest.New(t)
	password, _ := db.URL.User.Password()
	wrong, missing := *db.URL, *db.URL
	wrong.User, missing.Path = url.UserPassword(db.URL.User.Username(), password+"x"), db.URL.Path+"_missing"
	u := userOf(t, db.Address())
	u.lvl("put", "k", "v")
	statuses := map[string]int{db.Address(): 0, wrong.String(): 3, missing.String(): 3, db.Address("x=1"): 2}
	// The good address comes first: until there is a checkpoint, process would create the missing store.
	for _, address := range []string{db.Address(), wrong.String(), missing.String(), db.Address("x=1")} {
		status := statuses[address]
		for _, command := range []string{"list", "stat", "check", "consumers", "log len", "process --checkpoint cp -- cat", "backup copy"} {
			got := u.try("", "lvl", append([]string{"--db", address}, strings.Fields(command)...)...)
			if got.status != status || strings.Contains(got.stdout+got.stderr, password) {
				t.Errorf("%s: status %d, want %d\n%s%s", command, got.status, status, got.stdout, got.stderr)
			}
		}
	}
	if found := u.try("", "grep", "-rlF", password, "."); found.status != 1 {
		t.Fatalf("the password is in %s%s", found.stdout, found.stderr)
	}
}

func TestAKilledDrainFreesItsQueueBeforeItsLeaseEnds(t *testing.T) {
	db := mysqltest.New(t)
	u := userOf(t, db.Address("lease=24h"))
	u.lvl("log", "add", "kept")
	drain := u.start("log", "drain", "--", "sh", "-c", "echo holding >&2; exec sleep 1000")
	u.check(drain.stderr.await("holding"))
	if got := u.lvl("log", "drain"); got != "" {
		t.Fatalf("a second drain shipped %s", got)
	}
	u.check(drain.signal(syscall.SIGKILL))
	drain.wait()
	if got := u.shell(`until lvl log drain --format data | grep .; do :; done`); got != "kept\n" {
		t.Fatalf("the next drain shipped %q", got)
	}
}
