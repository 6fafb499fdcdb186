package machine

func oldPrefix(consumer string) []byte { return []byte("old/" + consumer + "/") }
