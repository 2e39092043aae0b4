// Package layout holds only tests. They read the source and keep its shape: which way imports
// point, where a package is described, and which names are promised.
package layout
