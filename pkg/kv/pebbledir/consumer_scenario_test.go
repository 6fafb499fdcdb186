package pebbledir_test

func consumerScenarios() []scenario { return nil }
