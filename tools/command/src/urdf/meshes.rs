//! Finds the mesh files that a URDF file names.

use std::io;
use std::path::{Path, PathBuf};

use flatmech::__private::is_standard_output;
use flatmech_dsl::scene::MeshFormat;

pub struct MeshFinder {
    /// The folders of the URDF file and of the model.
    from: PathBuf,
    to: PathBuf,
}

impl MeshFinder {
    pub fn new(urdf: &Path, model: &Path) -> io::Result<Self> {
        let folder = |file: &Path| {
            let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
            io::Result::Ok(dunce::canonicalize(&folder).unwrap_or(folder))
        };
        Ok(Self { from: folder(urdf)?, to: folder(if is_standard_output(model) { Path::new("-") } else { model })? })
    }

    /// The path from the model to a mesh that can be drawn. Packages often hold an STL file beside one of another format.
    pub fn find(&self, name: &str) -> Option<String> {
        let places: Vec<PathBuf> = match name.split_once("://") {
            // The package is a folder around the URDF file, which may have another name, or is beside such a folder.
            Some(("package" | "model", path)) => {
                let within = path.split_once('/')?.1;
                let named = self.from.ancestors().map(|folder| folder.join(path));
                named.chain(self.from.ancestors().map(|folder| folder.join(within))).collect()
            }
            Some(("file", path)) => vec![self.from.join(path)],
            Some(_) => return None,
            None => vec![self.from.join(name)],
        };
        let mut files = places.iter().flat_map(|place| {
            [place.clone()].into_iter().chain(["stl", "STL", "glb", "gltf"].map(|ending| place.with_extension(ending)))
        });
        let file = files.find(|file| file.to_str().and_then(MeshFormat::of).is_some() && file.is_file())?;
        let file = dunce::canonicalize(file.parent()?).ok()?.join(file.file_name()?);
        let path = pathdiff::diff_paths(&file, &self.to).unwrap_or(file);
        Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")).filter(|path| !path.contains(char::is_control))
    }
}
