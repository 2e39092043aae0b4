// Package english finds sentences, words, rules and questions in English text, by a few fixed patterns.
package english
