//! Finds the mesh files that a URDF file names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use flatmech::__private::is_standard_output;
use flatmech_dsl::scene::MeshFormat;
use quick_xml::Reader;
use quick_xml::events::Event;

use super::Warnings;
use super::read::Tree;
use super::robot::Geometry;

pub struct MeshFinder {
    /// The folders of the URDF file and of the model.
    from: PathBuf,
    to: PathBuf,
    /// The nearest folder around the URDF file that has a `package.xml`, with the name that this gives.
    own_package: Option<(PathBuf, String)>,
    /// Whether all the meshes that are named by their package are in one.
    names_one_package: bool,
}

/// The package and the path within it.
fn in_package(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("package://").or(name.strip_prefix("model://"))?.split_once('/')
}

fn package_name(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(folder.join("package.xml")).ok()?;
    let mut reader = Reader::from_str(&text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.name().as_ref() == b"name" => break,
            Event::Eof => return None,
            _ => {}
        }
    }
    let Event::Text(name) = reader.read_event().ok()? else { return None };
    Some(String::from_utf8_lossy(&name).trim().to_owned())
}

impl MeshFinder {
    pub fn new(urdf: &Path, model: &Path, tree: &Tree) -> io::Result<Self> {
        let folder = |file: &Path| {
            let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
            io::Result::Ok(dunce::canonicalize(&folder).unwrap_or(folder))
        };
        let links = [&tree.root].into_iter().chain(tree.branches.iter().map(|branch| &branch.1));
        let packages = links.flat_map(|link| link.visual.iter().chain(&link.collision)).filter_map(|shape| {
            let Geometry::Mesh { filename, .. } = &shape.geometry else { return None };
            Some(in_package(filename)?.0)
        });
        let from = folder(urdf)?;
        let own_package = from.ancestors().find_map(|folder| Some((folder.to_owned(), package_name(folder)?)));
        Ok(Self {
            from,
            to: folder(if is_standard_output(model) { Path::new("-") } else { model })?,
            own_package,
            names_one_package: BTreeSet::from_iter(packages).len() == 1,
        })
    }

    /// The path from the model to a mesh that can be drawn.
    pub fn find(&self, name: &str, warnings: &mut Warnings) -> Option<String> {
        let file = match (in_package(name), name.split_once("://")) {
            (Some((package, within)), _) => self.find_in_package(package, within, warnings),
            (_, Some(("file", path))) => drawable(&self.from.join(path)),
            (_, Some(_)) => None,
            (_, None) => drawable(&self.from.join(name)),
        }?;
        let file = dunce::canonicalize(file.parent()?).ok()?.join(file.file_name()?);
        let path = pathdiff::diff_paths(&file, &self.to).unwrap_or(file);
        Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")).filter(|path| !path.contains(char::is_control))
    }

    fn find_in_package(&self, package: &str, within: &str, warnings: &mut Warnings) -> Option<PathBuf> {
        let own = self.own_package.iter().filter(|own| own.1 == package).map(|own| own.0.clone());
        let named = self.from.ancestors().map(|folder| folder.join(package)).filter(|folder| folder.is_dir());
        let folders = Vec::from_iter(own.chain(named));
        if let Some(file) = folders.iter().find_map(|folder| drawable(&folder.join(within))) {
            return Some(file);
        }
        // A folder that was copied out of its package no longer tells its name, but the file names no other.
        let may_be_renamed = self.own_package.is_none() && self.names_one_package;
        let file = self.from.ancestors().filter(|_| may_be_renamed).find_map(|folder| drawable(&folder.join(within)));
        if file.is_some() {
            warnings.add("took a folder of another name, around the URDF file, for the package", package);
        } else if folders.is_empty() {
            warnings.add("found no folder, around the URDF file or beside those that are, for these packages", package);
        }
        file
    }
}

/// Packages often hold an STL file beside one of another format.
fn drawable(place: &Path) -> Option<PathBuf> {
    let others = ["stl", "STL", "glb", "gltf"].map(|ending| place.with_extension(ending));
    let mut files = [place.to_owned()].into_iter().chain(others);
    files.find(|file| file.to_str().and_then(MeshFormat::of).is_some() && file.is_file())
}
