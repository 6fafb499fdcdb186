// Package tail reads the lines that a log file has gained, through rotations.
//
// It stores nothing itself. [Log.Scan] takes the position that an earlier
// [Scan.Position] gave, so a caller that saves the position together with the
// lines gets each line once.
//
// A position has a mark for the log and for each rotated file beside it: how far
// it was read, and hashes of its first line and of the bytes before that offset.
// A file is known by that content, since its name, inode and compression all
// change, and inodes are reused. A rotated file that fits no mark is a rotation
// that was missed, and is read whole. No decision compares a file with the clock.
package tail
