//! Undoing compression and legacy encodings once, so that readers meet plain UTF-8.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;

use crate::error::{Error, Location, Result};
use crate::files::options::advice;
use crate::warehouse::check_cancelled;

const CHUNK_BYTES: usize = 1 << 16;
/// How much text outside ASCII an encoding is guessed from.
const EVIDENCE_BYTES: usize = 1 << 18;

/// The user's file, or a temporary copy of it that is easier to read.
pub struct Plain {
    original: PathBuf,
    copy: Option<NamedTempFile>,
}

impl Plain {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => not_found(path),
            _ => error.into(),
        })?;
        if metadata.is_dir() {
            return Err(Error::usage("this is a folder, not a file"));
        }
        let mut file = Self { original: path.to_owned(), copy: None };
        // A pipe can be read only once.
        if !metadata.is_file() {
            file.copy = Some(copy_of(File::open(path)?)?);
        }
        if file.start()?.starts_with(b"\x1f\x8b") {
            let unpacked = copy_of(MultiGzDecoder::new(File::open(file.path())?));
            file.copy = Some(unpacked.map_err(|error| error.context("cannot unpack the file"))?);
        }
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        self.copy.as_ref().map_or(&self.original, NamedTempFile::path)
    }

    pub fn at(&self, line: usize) -> Location {
        Location::new(&self.original, Some(line))
    }

    pub fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        File::open(self.path())?.take(512).read_to_end(&mut start)?;
        Ok(start)
    }

    /// The bytes after any UTF-8 byte-order marks.
    pub fn reader(&self) -> Result<BufReader<File>> {
        let mut reader = BufReader::with_capacity(CHUNK_BYTES, File::open(self.path())?);
        while reader.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
            reader.consume(3);
        }
        Ok(reader)
    }

    /// The same text in UTF-8, with a warning if its encoding had to be guessed.
    pub fn into_utf8(mut self, given: Option<&'static Encoding>) -> Result<(Self, Option<String>)> {
        let start = self.start()?;
        if start.starts_with(b"\xff\xfe\0\0") || start.starts_with(b"\0\0\xfe\xff") {
            return Err(Error::failed("the file is in UTF-32").hint("save it as UTF-8"));
        }
        let marked = Encoding::for_bom(&start).map(|(encoding, _)| encoding);
        let (encoding, warning) = match marked.or(given).or_else(|| unmarked_utf16(&start)) {
            Some(encoding) => (encoding, None),
            None if self.is_utf8()? => return Ok((self, None)),
            None => self.guess().map(|(encoding, warning)| (encoding, Some(warning)))?,
        };
        if encoding != UTF_8 || !self.is_utf8()? {
            self.copy = Some(self.decoded(encoding)?);
        }
        Ok((self, warning))
    }

    fn is_utf8(&self) -> Result<bool> {
        let mut file = File::open(self.path())?;
        let mut pending = Vec::new();
        while (&mut file).take(16 * CHUNK_BYTES as u64).read_to_end(&mut pending)? > 0 {
            check_cancelled()?;
            match std::str::from_utf8(&pending) {
                Ok(_) => pending.clear(),
                Err(cut) if cut.error_len().is_none() => drop(pending.drain(..cut.valid_up_to())),
                Err(_) => return Ok(false),
            }
        }
        Ok(pending.is_empty())
    }

    fn guess(&self) -> Result<(&'static Encoding, String)> {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let (mut seen, mut utf8_lines, mut other_lines, mut example) = (0, 0, 0, None);
        for (number, line) in (1..).zip(self.reader()?.split(b'\n')) {
            let line = line?;
            if line.is_ascii() {
                continue;
            }
            detector.feed(&line, false);
            detector.feed(b"\n", false);
            seen += line.len();
            if std::str::from_utf8(&line).is_ok() {
                utf8_lines += 1;
            } else {
                other_lines += 1;
                example.get_or_insert((number, line));
            }
            if seen > EVIDENCE_BYTES && example.is_some() {
                break;
            }
        }
        let (number, line) = example.unwrap_or_default();
        // Text in a code page is hardly ever valid UTF-8 by chance.
        if utf8_lines * 10 > other_lines {
            return Err(Error::failed("this line is not UTF-8, though other lines are")
                .at(self.at(number))
                .hint("the file mixes encodings or is cut short: mend the line")
                .hint(format!("or name its encoding, as in {}", advice("encoding", "gbk"))));
        }
        let encoding = detector.guess(None, Utf8Detection::Deny);
        let text = encoding.decode_without_bom_handling(&line).0;
        let word = text.split([',', ';', '\t', '|', '"', '\r']).find(|word| !word.is_ascii());
        let warning = format!(
            "not UTF-8, so read as {}, in which line {number} has `{}`; to confirm it or name \
             another encoding, use {}",
            encoding.name(),
            crate::files::values::excerpt(word.unwrap_or_default()),
            advice("encoding", encoding.name())
        );
        Ok((encoding, warning))
    }

    fn decoded(&self, encoding: &'static Encoding) -> Result<NamedTempFile> {
        let mut reader = BufReader::with_capacity(CHUNK_BYTES, File::open(self.path())?);
        let mut decoder = encoding.new_decoder_with_bom_removal();
        let (mut copy, mut line) = (NamedTempFile::new()?, 1);
        let mut text = String::with_capacity(4 * CHUNK_BYTES);
        loop {
            check_cancelled()?;
            let bytes = reader.fill_buf()?;
            let is_last = bytes.is_empty();
            text.clear();
            let (outcome, read) =
                decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
            reader.consume(read);
            line += text.matches('\n').count();
            if let DecoderResult::Malformed(..) = outcome {
                return Err(Error::failed(format!("this line is not valid {}", encoding.name()))
                    .at(self.at(line))
                    .hint(format!("name the encoding, as in {}", advice("encoding", "cp1251"))));
            }
            copy.write_all(text.as_bytes())?;
            if is_last {
                return Ok(copy);
            }
        }
    }
}

fn not_found(path: &Path) -> Error {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let entries = std::fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten();
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    Error::usage("there is no such file")
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), names)
}

fn copy_of(mut bytes: impl Read) -> Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    io::copy(&mut bytes, &mut copy)?;
    Ok(copy)
}

/// In UTF-16, every other byte of delimiters, digits and Latin letters is zero.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset| start.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    let dominates = |many: usize, few: usize| many > start.len() / 16 && many > 8 * few;
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > 1 && dominates(odd, even) => Some(UTF_16LE),
        (even, odd) if even > 1 && dominates(even, odd) => Some(UTF_16BE),
        _ => None,
    }
}
