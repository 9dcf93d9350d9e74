package fake

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"time"
)

// A Fernet token is a version byte, a time, an IV, AES-CBC blocks and an HMAC.
const (
	fernetVersion = 0x80
	fernetIV      = 1 + 8
	fernetHeader  = fernetIV + aes.BlockSize
)

func (s signer) cipher() cipher.Block {
	block, _ := aes.NewCipher(s.mac("cipher")[:16]) // fails only for a wrong key size
	return block
}

// encrypt makes a token of the shape that OpenAI's backend gives out.
func (s signer) encrypt(text string) string {
	padding := aes.BlockSize - len(text)%aes.BlockSize
	blocks := append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
	iv := []byte(rand.Text()[:aes.BlockSize])
	cipher.NewCBCEncrypter(s.cipher(), iv).CryptBlocks(blocks, blocks)
	token := binary.BigEndian.AppendUint64([]byte{fernetVersion}, uint64(time.Now().Unix()))
	token = append(append(token, iv...), blocks...)
	return base64.URLEncoding.EncodeToString(append(token, s.mac(string(token))...))
}

// decrypt opens a token that this key made and nobody edited.
func (s signer) decrypt(token string) (string, bool) {
	raw, err := base64.URLEncoding.DecodeString(token)
	end := len(raw) - sha256.Size
	if err != nil || end <= fernetHeader || !hmac.Equal(raw[end:], s.mac(string(raw[:end]))) {
		return "", false
	}
	blocks := raw[fernetHeader:end]
	cipher.NewCBCDecrypter(s.cipher(), raw[fernetIV:fernetHeader]).CryptBlocks(blocks, blocks)
	return string(blocks[:len(blocks)-int(blocks[len(blocks)-1])]), true
}
