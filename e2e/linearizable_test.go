package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"lvl/internal/testenv"
)

// A keyCommand is get, put, del or incr on one key. The empty string stands for an absent key throughout.
type keyCommand struct {
	name, value string
	conditional bool
	expected    string
}

func (k keyCommand) args(key string) []string {
	args := strings.Fields(k.name + " " + key + " " + k.value)
	if k.conditional && k.expected == "" {
		return append(args, "--if-absent")
	} else if k.conditional {
		return append(args, "--if-value", k.expected)
	}
	return args
}

// on returns what the command does when it runs alone.
func (k keyCommand) on(before string) (after string, answer result) {
	switch {
	case k.conditional && k.expected != before, k.name == "get" && before == "":
		return before, result{status: 1}
	case k.name == "get":
		return before, result{stdout: before}
	case k.name == "incr":
		number, _ := strconv.Atoi(before)
		return strconv.Itoa(number + 1), result{stdout: strconv.Itoa(number + 1)}
	}
	return k.value, result{}
}

// linearizable checks the history of one key. A killed command may or may not have happened.
func linearizable(history []porcupine.Operation) bool {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{""} },
		Step: func(before, command, got any) []any {
			after, answer := command.(keyCommand).on(before.(string))
			if got.(result).status == killedStatus {
				return []any{before, after}
			} else if got == answer {
				return []any{after}
			}
			return nil
		},
	}
	return porcupine.CheckOperations(model.ToModel(), history)
}

func randomKeyCommand(random *rand.Rand, unique int64, lastSeen string) keyCommand {
	value := fmt.Sprint(unique * 1000)
	return []keyCommand{
		{name: "get"}, {name: "get"}, {name: "get"}, {name: "incr"}, {name: "incr"}, {name: "del"}, {name: "put", value: value},
		{name: "put", value: value, conditional: true, expected: lastSeen},
		{name: "put", value: value, conditional: true, expected: lastSeen},
		{name: "put", value: value, conditional: true},
	}[random.IntN(10)]
}

func TestHistoriesAreLinearizable(t *testing.T) {
	const commandsPerKey = 30 // the search grows steeply with the kills in one history
	onEachEngine(t, func(t *testing.T, on engine) {
		u := newUser(t, on)
		u.lvl("init")
		reaper, start := newReaper(u), time.Now()
		var mu sync.Mutex
		histories, lastSeen := map[string][]porcupine.Operation{}, map[string]string{}
		var commands atomic.Int64
		var clients sync.WaitGroup
		for client := range 6 {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(6, uint64(client)))
				for reaper.kills.Load() < int64(testenv.Scale(60, 1000)) && !t.Failed() {
					number := commands.Add(1)
					key := fmt.Sprint("key", number/commandsPerKey)
					if number%20 == 0 { // moves the key from the journal to the tables, under the others' feet
						size := []int{foldedBatch, foldedBatch, foldedBatch, bulkBatch}[random.IntN(4)]
						reaper.run(random, fmt.Sprint(size), taggedBatch(random, "ballast", size), "batch")
					}
					mu.Lock()
					command := randomKeyCommand(random, number, lastSeen[key])
					mu.Unlock()
					called := time.Since(start)
					got := reaper.run(random, command.name, "", command.args(key)...)
					returned := time.Since(start)
					if got.status == killedStatus {
						returned = math.MaxInt64 // a server may still be at work on it
					} else if got.status != 0 && got.status != 1 {
						t.Errorf("%q: status %d\n%s", command.args(key), got.status, got.stderr)
					}
					got.stdout, got.stderr = strings.TrimSpace(got.stdout), ""
					mu.Lock()
					histories[key] = append(histories[key],
						porcupine.Operation{ClientId: client, Input: command, Call: int64(called), Output: got, Return: int64(returned)})
					if got.status == 0 {
						lastSeen[key] = got.stdout + command.value
					}
					mu.Unlock()
				}
			})
		}
		clients.Wait()
		for key, history := range histories {
			if !linearizable(history) {
				t.Errorf("no order explains the history of %s:\n%s", key, strings.ReplaceAll(fmt.Sprintf("%+v", history), "} {Client", "}\n{Client"))
			}
		}
		t.Logf("%d commands in %d histories, %d kills", commands.Load(), len(histories), reaper.kills.Load())
	})
}

func TestTheHistoryCheckTellsRightFromWrong(t *testing.T) {
	put := porcupine.Operation{Input: keyCommand{name: "put", value: "1"}, Output: result{}, Call: 0, Return: 1}
	killed := porcupine.Operation{Input: put.Input, Output: result{status: killedStatus}, Call: 0, Return: math.MaxInt64}
	hit := porcupine.Operation{Input: keyCommand{name: "get"}, Output: result{stdout: "1"}, Call: 2, Return: 3}
	miss := porcupine.Operation{Input: hit.Input, Output: result{status: 1}, Call: 4, Return: 5}
	for name, c := range map[string]struct {
		history []porcupine.Operation
		want    bool
	}{
		"a killed put happened":    {[]porcupine.Operation{killed, hit}, true},
		"a killed put did not":     {[]porcupine.Operation{killed, miss}, true},
		"a put is lost":            {[]porcupine.Operation{put, miss}, false},
		"a put is seen, then gone": {[]porcupine.Operation{killed, hit, miss}, false},
	} {
		if got := linearizable(c.history); got != c.want {
			t.Errorf("%s: linearizable is %v", name, got)
		}
	}
}
