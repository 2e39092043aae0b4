// Package layout holds only tests. They read the source and check the order of imports, the package comments, a
// few rules of style, and the promised names.
package layout
