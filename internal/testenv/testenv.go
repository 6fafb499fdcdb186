package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Server returns the address in an environment variable, such as LVL_TEST_MYSQL.
func Server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		missing(t, "needs a real server in $"+variable+"; .ci/run starts one")
	}
	return address
}

// Program returns the path of a program on $PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "needs "+name+" on $PATH; .ci/run installs it")
	}
	return path
}

// Scale returns quick, or long if $LVL_TEST_LONG is set.
func Scale(quick, long int) int {
	if os.Getenv("LVL_TEST_LONG") != "" {
		return long
	}
	return quick
}

func missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
