package plan

// Rollout declares which devices may write a store from one membership epoch on.
type Rollout struct {
	Name                 string   `json:"name"`
	Epoch                int      `json:"epoch"`
	MinimumWriterVersion int      `json:"minimum_writer_version"`
	MinimumReaderVersion int      `json:"minimum_reader_version"`
	Writers              []Writer `json:"writers"`
}

// Writer is one device in a rollout.
type Writer struct {
	ID        string       `json:"id"`
	PublicKey PublicKey    `json:"public_key"`
	Status    WriterStatus `json:"status"`
}

// WriterStatus says whether a writer may still write.
type WriterStatus string

// The states of a writer.
const (
	WriterActive  WriterStatus = "active"
	WriterRevoked WriterStatus = "revoked"
)
