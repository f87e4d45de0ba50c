//! Groups as a Zarr store, with xarray's names for dimensions.
//!
//! The store has format 2, which every release of zarr-python reads, and is not compressed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mixwell_run::{Error, Output, Result, temporary};
use mixwell_system::parallel;
use serde_json::{Map, Value, json};

use super::groups::{Array, Cells, Contents, Group};
use super::portable::portable_names;
use super::turn::{VALUES_A_THREAD, write_by_draw};

/// Writes the store out of sight, and then moves it to `path`.
pub(super) fn write(
    groups: &[Group<Contents>],
    most_threads: usize,
    path: &Path,
    force: bool,
    inputs: &[&Path],
) -> Result<()> {
    let failed = Error::io("write", path);
    Output::new(path, force, inputs)?;
    let replaced = path.canonicalize().ok();
    if let Some(old) = &replaced {
        refuse_unless_store(old, inputs).map_err(|why| {
            Error::invalid(format!("{} {why}; choose another name", path.display()))
        })?;
    }
    let destination = replaced.as_deref().unwrap_or(path);
    let folder = destination.parent().unwrap_or(Path::new(""));
    let stage = temporary::create(|hidden| hidden.tempdir_in(folder));
    // The whole message would name the hidden folder.
    let stage = stage.map_err(|cause| failed(cause.kind().into()))?;
    let (new, old) = (stage.0.path().join("new"), stage.0.path().join("old"));
    Store { root: new.clone(), metadata: Map::new(), most_threads }
        .write(groups)
        .map_err(&failed)?;
    // Between these steps the old store is in the hidden folder.
    temporary::undivided(|| {
        if replaced.is_some() {
            fs::rename(destination, &old).map_err(&failed)?;
        }
        fs::rename(&new, destination).map_err(|cause| {
            // Whatever was there goes back, if it can.
            let _ = fs::rename(&old, destination);
            failed(cause)
        })
    })
}

/// Replacing a folder removes all that is in it, so it must be a store, and hold no input.
fn refuse_unless_store(folder: &Path, inputs: &[&Path]) -> Result<(), &'static str> {
    if ![".zgroup", "zarr.json"].iter().any(|marker| folder.join(marker).is_file()) {
        return Err("exists, and is not a Zarr store");
    }
    let inside = |input: &&Path| input.canonicalize().is_ok_and(|input| input.starts_with(folder));
    if inputs.iter().any(inside) { Err("holds the run itself") } else { Ok(()) }
}

struct Store {
    root: PathBuf,
    most_threads: usize,
    /// Every metadata file by key, to be repeated in one file that opens quickly.
    metadata: Map<String, Value>,
}

impl Store {
    fn write(mut self, groups: &[Group<Contents>]) -> io::Result<()> {
        self.node("", ".zgroup", json!({"zarr_format": 2}), json!({}))?;
        let origin = json!({"inference_library": "mixwell", "inference_library_version": env!("CARGO_PKG_VERSION")});
        for group in groups {
            self.node(
                &format!("{}/", group.name),
                ".zgroup",
                json!({"zarr_format": 2}),
                origin.clone(),
            )?;
            let all = || group.arrays.iter().chain(&group.coordinates);
            let folders = portable_names(all().map(|array| array.name.as_str()));
            all().try_for_each(|array| self.array(group.name, &folders, array))?;
        }
        let consolidated = json!({"zarr_consolidated_format": 1, "metadata": self.metadata});
        fs::write(self.root.join(".zmetadata"), consolidated.to_string())
    }

    fn node(
        &mut self,
        prefix: &str,
        kind: &str,
        description: Value,
        attributes: Value,
    ) -> io::Result<()> {
        fs::create_dir(self.root.join(prefix))?;
        for (file, contents) in [(kind, description), (".zattrs", attributes)] {
            let key = format!("{prefix}{file}");
            fs::write(self.root.join(&key), contents.to_string())?;
            self.metadata.insert(key, contents);
        }
        Ok(())
    }

    /// An array of draws has a chunk for each chain; any other is one chunk.
    fn array(
        &mut self,
        group: &str,
        folders: &HashMap<&str, String>,
        array: &Array<Contents>,
    ) -> io::Result<()> {
        let own = &folders[&array.name[..]];
        let prefix = &format!("{group}/{own}/");
        let (names, shape): (Vec<&str>, Vec<usize>) = (array.dimensions.iter())
            .map(|(name, len)| (folders.get(&name[..]).unwrap_or(name).as_str(), *len))
            .unzip();
        let count = if names.starts_with(&["chain", "draw"]) { shape[0] } else { 1 };
        let mut chunks: Vec<usize> = shape.iter().map(|&len| len.max(1)).collect();
        chunks[0] /= count;
        let (dtype, bytes) = match &array.cells {
            Contents::Made(cells) => cells.encode(),
            Contents::Draws(_) => (native("f8"), Cow::default()),
        };
        let description = json!({
            "zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": dtype, "order": "C",
            "compressor": null, "filters": null, "fill_value": null,
        });
        let mut attributes = json!({"_ARRAY_DIMENSIONS": names});
        if *own != array.name {
            attributes["long_name"] = json!(array.name);
        }
        self.node(prefix, ".zarray", description, attributes)?;
        let values = shape.iter().product::<usize>();
        let write = |place: usize| {
            let key = format!("{prefix}{place}{}", ".0".repeat(shape.len() - 1));
            let mut file = File::create_new(self.root.join(key))?;
            match &array.cells {
                Contents::Made(_) => {
                    file.write_all(&bytes[place * bytes.len() / count..][..bytes.len() / count])
                }
                Contents::Draws(chains) => write_by_draw(&chains[place], &mut file),
            }
        };
        let threads = self.most_threads.min(values / VALUES_A_THREAD);
        parallel::map(threads, 0..count.min(values), write).into_iter().collect()
    }
}

/// NumPy's name for a type in this machine's byte order.
fn native(kind: &str) -> String {
    format!("{}{kind}", if cfg!(target_endian = "little") { '<' } else { '>' })
}

impl Cells {
    /// NumPy's name for the type of the elements, and their bytes.
    pub fn encode(&self) -> (String, Cow<'_, [u8]>) {
        match self {
            Self::Numbers(values) => (native("f8"), bytemuck::cast_slice(values).into()),
            Self::Integers(values) => (native("i8"), bytemuck::cast_slice(values).into()),
            Self::Flags(values) => ("|b1".into(), bytemuck::cast_slice(values).into()),
            Self::Text(labels) => {
                let width =
                    labels.iter().map(|label| label.chars().count()).max().unwrap_or(0).max(1);
                let padded = labels
                    .iter()
                    .flat_map(|label| label.chars().chain(std::iter::repeat('\0')).take(width));
                (
                    format!("<U{width}"),
                    padded.flat_map(|letter| u32::from(letter).to_le_bytes()).collect(),
                )
            }
        }
    }
}
