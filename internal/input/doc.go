// Package input reads what people and programs feed to lvl: text in the
// encodings that editors save, lines of bounded length, streams that pause,
// and durations.
//
// The readers stack in one order: [OnPause] next to the file, then [Decode],
// then [NewLines]. Leave out Decode where the bytes are data.
package input
