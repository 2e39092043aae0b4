package sqlite

// Row has a record's values by column. Text and Int return zero for a column that is missing or of another type.
type Row []value

type value struct {
	serialType int64
	bytes      string
}

// The serial types that are not a length of an integer.
const (
	floatType = 7
	oneType   = 9
	firstBlob = 12
)

// Text also returns a blob's bytes.
func (r Row) Text(column int) string {
	if column < 0 || column >= len(r) || r[column].serialType < firstBlob {
		return ""
	}
	return r[column].bytes
}

func (r Row) Int(column int) int64 {
	if column < 0 || column >= len(r) {
		return 0
	}
	v := r[column]
	if v.serialType == oneType {
		return 1
	}
	if v.bytes == "" || v.serialType >= floatType {
		return 0
	}
	n := int64(int8(v.bytes[0]))
	for _, b := range []byte(v.bytes[1:]) {
		n = n<<8 | int64(b)
	}
	return n
}

func parseRecord(record string) (Row, error) {
	headerSize, rest := cutVarint(record)
	start := len(record) - len(rest)
	if headerSize <= int64(start) || headerSize > int64(len(record)) {
		return nil, errMalformed
	}
	var row Row
	for types, values := record[start:headerSize], record[headerSize:]; types != ""; {
		var serialType int64
		serialType, types = cutVarint(types)
		size := (serialType - firstBlob) / 2
		if 0 <= serialType && serialType < firstBlob {
			size = [firstBlob]int64{0, 1, 2, 3, 4, 6, 8, 8}[serialType]
		}
		if size < 0 || size > int64(len(values)) {
			return nil, errMalformed
		}
		row, values = append(row, value{serialType, values[:size]}), values[size:]
	}
	return row, nil
}

// cutVarint reads SQLite's integer of 1 to 9 bytes, which is big-endian unlike that of encoding/binary.
func cutVarint[T string | []byte](data T) (n int64, rest T) {
	const longest = 9
	for i := range len(data) {
		if i == longest-1 {
			return n<<8 | int64(data[i]), data[i+1:]
		}
		n = n<<7 | int64(data[i]&0x7f)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
	return 0, data[len(data):]
}
