//! Version 2 of R's serialisation format, in the machine's byte order, for vectors and named lists.
//!
//! See "Serialization Formats" in the manual R Internals.

use mixwell::{Error, Result};

use crate::value::Value;

const SYMBOL: i32 = 1;
const PAIR: i32 = 2;
const CHARACTERS: i32 = 9;
const LOGICAL: i32 = 10;
const INTEGER: i32 = 13;
const REAL: i32 = 14;
const STRINGS: i32 = 16;
const LIST: i32 = 19;
const RAW: i32 = 24;
const NIL: i32 = 254;
const HAS_ATTRIBUTES: i32 = 1 << 9;
const HAS_TAG: i32 = 1 << 10;
const UTF8: i32 = 1 << 15;

const FORMAT: &[u8] = b"B\n";
/// The format's version, that of the writer, and the least of a reader: R 2.3.0.
const VERSIONS: [i32; 3] = [2, 0x2_03_00, 0x2_03_00];

/// Reads a value whose only attributes are names.
pub fn read(bytes: &[u8]) -> Result<Value> {
    let mut reader = Reader(bytes);
    reader.take(FORMAT.len() + size_of_val(&VERSIONS))?;
    reader.value()
}

fn malformed() -> Error {
    Error::invalid("R passed something other than plain vectors and lists")
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(malformed)
    }

    fn integer(&mut self) -> Result<i32> {
        Ok(i32::from_ne_bytes(self.take(4)?.try_into().map_err(|_| malformed())?))
    }

    fn length(&mut self) -> Result<usize> {
        let short = self.integer()?;
        usize::try_from(short).or_else(|_| {
            Ok(((self.integer()? as u64) << 32 | self.integer()? as u32 as u64) as usize)
        })
    }

    fn cells<T, const N: usize>(&mut self, decode: fn([u8; N]) -> T) -> Result<Vec<T>> {
        let size = self.length()?.saturating_mul(N);
        Ok(self.take(size)?.as_chunks().0.iter().copied().map(decode).collect())
    }

    fn each<T>(&mut self, one: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.length()?).map(|_| one(self)).collect()
    }

    fn string(&mut self) -> Result<String> {
        self.integer()?;
        let Ok(length) = self.integer()?.try_into() else { return Ok("NA".into()) };
        Ok(String::from_utf8_lossy(self.take(length)?).into())
    }

    fn value(&mut self) -> Result<Value> {
        let flags = self.integer()?;
        let mut value = match flags & 0xff {
            NIL => Value::Null,
            LOGICAL | INTEGER => Value::Integers(self.cells(i32::from_ne_bytes)?),
            REAL => Value::Numbers(self.cells(f64::from_ne_bytes)?),
            RAW => Value::Bytes(self.cells(u8::from_ne_bytes)?),
            STRINGS => Value::Texts(self.each(Self::string)?),
            LIST => Value::List(self.each(|it| Ok((String::new(), it.value()?)))?),
            _ => return Err(malformed()),
        };
        while flags & HAS_ATTRIBUTES != 0 && self.integer()? != NIL {
            // The attribute's tag is spelt out the first time, and is a reference after that.
            if self.integer()? == SYMBOL {
                self.string()?;
            }
            if let (Value::Texts(names), Value::List(items)) = (self.value()?, &mut value) {
                items.iter_mut().zip(names).for_each(|(item, name)| item.0 = name);
            }
        }
        Ok(value)
    }
}

/// The bytes from which R's `unserialize` makes `value`.
pub fn write(value: &Value) -> Vec<u8> {
    let mut writer = Writer(FORMAT.to_vec());
    writer.integers(&VERSIONS);
    writer.value(value);
    writer.0
}

struct Writer(Vec<u8>);

impl Writer {
    fn integers(&mut self, cells: &[i32]) {
        self.0.extend_from_slice(bytemuck::cast_slice(cells));
    }

    fn start(&mut self, flags: i32, length: usize) {
        match i32::try_from(length) {
            Ok(short) => self.integers(&[flags, short]),
            Err(_) => self.integers(&[flags, -1, (length as u64 >> 32) as i32, length as i32]),
        }
    }

    fn vector<T: bytemuck::Pod>(&mut self, flags: i32, cells: &[T]) {
        self.start(flags, cells.len());
        self.0.extend_from_slice(bytemuck::cast_slice(cells));
    }

    fn strings<'a>(&mut self, texts: impl ExactSizeIterator<Item = &'a String>) {
        self.start(STRINGS, texts.len());
        texts.for_each(|text| self.vector(CHARACTERS | UTF8, text.as_bytes()));
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.integers(&[NIL]),
            Value::Truth(truth) => self.vector(LOGICAL, &[i32::from(*truth)]),
            Value::Integers(cells) => self.vector(INTEGER, cells),
            Value::Numbers(cells) => self.vector(REAL, cells),
            Value::Bytes(cells) => self.vector(RAW, cells),
            Value::Texts(texts) => self.strings(texts.iter()),
            Value::List(items) => {
                self.start(LIST | HAS_ATTRIBUTES, items.len());
                items.iter().for_each(|(_, item)| self.value(item));
                self.integers(&[PAIR | HAS_TAG, SYMBOL]);
                self.vector(CHARACTERS, b"names");
                self.strings(items.iter().map(|(name, _)| name));
                self.integers(&[NIL]);
            }
        }
    }
}
